warptrace_library(wt_protocol USES wt_symbols wt_trace)
