/// Pauses this thread and shows one or more tensors, which are borrowed and not copied.
///
/// Each tensor takes its expression's name, unless it is written `name = expression`. With
/// `TENSOR_TUI=off` this is one atomic load, and no argument is evaluated.
///
/// ```no_run
/// # use tensor_tui_probe::{Inspect, breakpoint};
/// # let (q, cache) = (ndarray::Array2::<f32>::zeros((2, 3)), vec![0.0_f32; 6]);
/// breakpoint!("attention", q, keys = cache.inspect().with_shape(&[2, 3]));
/// ```
#[macro_export]
macro_rules! breakpoint {
    ($($arguments:tt)+) => { $crate::__stop!(::core::option::Option::None; plain; $($arguments)+) };
}

/// Like [`breakpoint!`], but pauses only if a tensor has a hit, with the cursor on the first.
///
/// The first argument is a [`Condition`](crate::Condition).
///
/// ```
/// # use tensor_tui_probe::{Check, break_if};
/// # let logits = vec![0.0_f32; 6];
/// break_if!(Check::Abnormal, "logits", logits);
/// break_if!("abs(x) > 1e4", "logits", logits);
/// break_if!(|x: f32| x > 1e4, "logits", logits);
/// ```
#[macro_export]
macro_rules! break_if {
    ($($arguments:tt)+) => { $crate::__stop!(::core::option::Option::None; if; $($arguments)+) };
}

/// Panics unless a result is close to its reference, saying where they differ and the likely cause.
///
/// With `rtol` or `atol`, cells are judged as by NumPy's `isclose`, with NaN equal to NaN. With
/// neither, the two may differ by the rounding of the coarser dtype. With `dump = true`, or if
/// `TENSOR_TUI_DIR` is set, a failure dumps both and gives the command that opens them.
///
/// ```
/// # use tensor_tui_probe::assert_close;
/// let (got, want) = ([0.1_f32 + 0.2, 1.0], [0.3_f64, 1.0]);
/// assert_close!(got, want);
/// assert_close!(got, [0.3_f32, 1.001], rtol = 1e-2, atol = 0);
/// ```
///
/// ```should_panic
/// # use tensor_tui_probe::assert_close;
/// assert_close!([0.3_f32, 1.0], [0.3_f32, 1.001]);
/// ```
#[macro_export]
macro_rules! assert_close {
    ($got:expr, $want:expr $(, $option:ident = $value:expr)* $(,)?) => {{
        #[allow(unused_imports)]
        use $crate::Inspect as _;
        let names = [::core::stringify!($got), ::core::stringify!($want)];
        $crate::__private::Closeness::default()$(.$option($value))*.assert(names, $got.inspect(), $want.inspect());
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __stop {
    ($explorer:expr; plain; $tag:expr, $($tensors:tt)+) => {
        $crate::__stop!(@name [$explorer; PLAIN; $tag; stop()] [] $($tensors)+)
    };
    ($explorer:expr; if; $condition:expr, $tag:expr, $($tensors:tt)+) => {
        $crate::__stop!(@name [$explorer; CONDITIONAL; $tag; stop_if(&$condition,)] [] $($tensors)+)
    };
    ($explorer:expr; $kind:tt; $($rest:tt)*) => {
        ::core::compile_error!(r#"a stop needs a tag and a tensor: breakpoint!("tag", x) or break_if!(check, "tag", x)"#)
    };
    (@name $call:tt [$($named:tt)*] $name:ident = $tensor:expr $(, $($rest:tt)*)?) => {
        $crate::__stop!(@name $call [$($named)* ($name, $tensor)] $($($rest)*)?)
    };
    (@name $call:tt [$($named:tt)*] $tensor:expr $(, $($rest:tt)*)?) => {
        $crate::__stop!(@name $call [$($named)* ($tensor, $tensor)] $($($rest)*)?)
    };
    (@name [$explorer:expr; $kind:ident; $tag:expr; $method:ident($($first:tt)*)] [$(($name:expr, $tensor:expr))+]) => {
        if $crate::__private::$kind.is_on() {
            #[allow(unused_imports)]
            use $crate::Inspect as _;
            let site = $crate::__private::Site {
                file: ::core::file!(),
                line: ::core::line!(),
                explorer: $explorer,
            };
            if let ::core::option::Option::Some(visit) = site.visit(&$tag) {
                visit.$method($($first)* &[$((::core::stringify!($name), $tensor.inspect())),+]);
            }
        }
    };
}
