warptrace_library(wt_monitor USES wt_export wt_http wt_remote wt_report wt_target)
