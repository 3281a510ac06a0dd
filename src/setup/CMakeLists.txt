warptrace_library(wt_setup USES wt_protocol)
