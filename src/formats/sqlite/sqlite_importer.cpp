#include "formats/sqlite/sqlite_importer.h"

#include "formats/foreign_files.h"
#include "formats/nsys/nsys_importer.h"
#include "formats/nvprof/nvprof_importer.h"

namespace warptrace {

bool looks_like_sqlite(std::string_view start) { return start.starts_with("SQLite format 3"); }

bool is_profiler_database(Input& input) {
  try {
    SqliteReader database(input.path_on_disk(".sqlite"), {});
    return database.has_table("StringIds") || database.has_table("StringTable");
  } catch (const Error&) {
    return true;  // reading it will say what is wrong
  }
}

void import_sqlite(Input& input, BatchSink& sink) {
  SqliteReader database(input.path_on_disk(".sqlite"), input.progress());
  if (database.has_table("StringIds")) return import_nsys(database, sink);
  if (database.has_table("StringTable")) return import_nvprof(database, sink);
  if (database.has_table("warptrace")) {
    throw Error("it is a SQLite export of warptrace, which is for queries only",
                "Name the trace that it was made from.");
  }
  throw NotATrace("it is a SQLite database, but not one of Nsight Systems or nvprof");
}

}  // namespace warptrace
