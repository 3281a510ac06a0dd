warptrace_library(wt_loader USES wt_analysis wt_formats)
