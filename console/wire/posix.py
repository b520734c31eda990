from console.platforms import native

on_exit_signal = native.on_exit_signal
