// The columns that Nsight Systems and nvprof name alike, because both took them from CUPTI.
#pragma once

#include "formats/imported_process.h"
#include "formats/sqlite/database.h"

namespace warptrace {

// Tables of work must have these.
inline const std::initializer_list<std::string_view> kOperationColumns = {"start", "end",
                                                                          "deviceId", "streamId"};

Stream stream_in(const SqliteRow& row);

// All but the name.
Work kernel_in(const SqliteRow& row);
// All but the kinds of memory, which the two number differently.
Work copy_in(const SqliteRow& row);

// Adds the row's graph to `work`.
void add_operation(ImportedProcess& process, const SqliteRow& row, Work work,
                   std::uint32_t green_multiprocessors = 0);
void add_wait(ImportedProcess& process, const SqliteRow& row, WaitKind kind, std::uint32_t event);
void add_event_record(ImportedProcess& process, const SqliteRow& row);

// To be called once all that we know has been read. Counts other tables of GPU work, such as
// Vulkan's, in a notice, or throws Error if those have all the work there is.
void account_for_unread_work(SqliteReader& database, ImportedProcess& process, bool has_work);

}  // namespace warptrace
