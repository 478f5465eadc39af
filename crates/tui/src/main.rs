//! The `tensor-tui` command.

fn main() -> std::process::ExitCode {
    tensor_tui::__private::main()
}
