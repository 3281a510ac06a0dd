#pragma once

#include "cli/options.h"

// Each is defined in the file of its name.
namespace warptrace {

SubcommandEntry compat_command();
SubcommandEntry debug_command();
SubcommandEntry doctor_command();
SubcommandEntry env_command();
SubcommandEntry export_command();
SubcommandEntry diff_command();
SubcommandEntry monitor_command();
SubcommandEntry record_command();
SubcommandEntry report_command();
SubcommandEntry selftest_command();
SubcommandEntry snapshot_command();
SubcommandEntry view_command();

}  // namespace warptrace
