//! The other names by which a tensor may be known.

use std::str::FromStr;

/// `FROM=TO`, which replaces text anywhere in a name.
#[derive(Debug, Clone, PartialEq)]
pub struct Rename {
    from: String,
    to: String,
}

impl FromStr for Rename {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (from, to) =
            text.split_once('=').ok_or("write it as FROM=TO, such as blocks.=layers.")?;
        Ok(Self { from: from.trim().into(), to: to.trim().into() })
    }
}

impl std::fmt::Display for Rename {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.from, self.to)
    }
}

/// An empty `FROM` adds a prefix.
pub fn renamed(name: &str, renames: &[Rename]) -> String {
    renames.iter().fold(name.into(), |name, Rename { from, to }| {
        if from.is_empty() { format!("{to}{name}") } else { name.replace(from, to) }
    })
}

const OUTSIDE_LAYERS: [(&str, &str); 3] =
    [("embed_tokens", "token_embd"), ("norm", "output_norm"), ("lm_head", "output")];

const IN_A_LAYER: [(&str, &str); 14] = [
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.qkv_proj", "attn_qkv"),
    ("self_attn.o_proj", "attn_output"),
    ("self_attn.q_norm", "attn_q_norm"),
    ("self_attn.k_norm", "attn_k_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.gate_up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
    ("mlp.gate", "ffn_gate_inp"),
];

/// GGUF's name for a parameter of the common Hugging Face transformer layout, under any prefix.
pub fn in_gguf(name: &str) -> Option<String> {
    let (module, kind) =
        name.rsplit_once('.').filter(|(_, kind)| ["weight", "bias"].contains(kind))?;
    let Some((_, layer)) = module.rsplit_once("layers.") else {
        let last = module.rsplit(['.', '/']).next()?;
        return OUTSIDE_LAYERS
            .iter()
            .find(|row| row.0 == last)
            .map(|row| format!("{}.{kind}", row.1));
    };
    let (number, part) = layer.split_once('.')?;
    IN_A_LAYER.iter().find(|row| row.0 == part).map(|row| format!("blk.{number}.{}.{kind}", row.1))
}
