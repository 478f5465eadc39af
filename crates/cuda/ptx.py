"""Checks that src/scan.ptx is what the pinned NVRTC makes of scan.cu, and assembles it.

With --write, it replaces the PTX first. It needs the packages in .ci/requirements.txt, and no GPU.
"""

import ctypes
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

SOURCE = Path(__file__).parent / "src" / "scan.cu"
NVIDIA = Path(sysconfig.get_path("purelib")) / "nvidia"
# The oldest architecture that current drivers compile from.
OPTIONS = [b"--gpu-architecture=compute_60", b"--std=c++17"]


def compile_to_ptx(source: bytes) -> bytes:
    ctypes.CDLL(str(NVIDIA / "cuda_nvrtc/lib/libnvrtc-builtins.so.12.0"))
    nvrtc = ctypes.CDLL(str(NVIDIA / "cuda_nvrtc/lib/libnvrtc.so.12"))
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"scan.cu", 0, None, None)
    options = (ctypes.c_char_p * len(OPTIONS))(*OPTIONS)
    has_failed = nvrtc.nvrtcCompileProgram(program, len(OPTIONS), options)

    def fetch(what: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value

    if has_failed:
        sys.exit(fetch("ProgramLog").decode())
    return fetch("PTX")


def main() -> None:
    ptx, path = compile_to_ptx(SOURCE.read_bytes()), SOURCE.with_suffix(".ptx")
    if "--write" in sys.argv:
        path.write_bytes(ptx)
    if path.read_bytes() != ptx:
        sys.exit(f"{path} is stale: run {sys.argv[0]} --write")
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--gpu-name=sm_90", "--warn-on-spills", "--warning-as-error"]
        command = [NVIDIA / "cu13/bin/ptxas", *flags, path, "-o", Path(folder) / "scan.cubin"]
        subprocess.run([str(word) for word in command], check=True)


if __name__ == "__main__":
    main()
