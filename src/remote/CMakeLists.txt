warptrace_library(wt_remote USES wt_protocol)
