warptrace_library(wt_protocol USES wt_trace)
