#include "library/request.h"

#include "analysis/selection.h"
#include "base/file.h"
#include "base/json_writer.h"
#include "loader/memory_limit.h"

namespace warptrace {
namespace {

struct RequestFailure {
  std::string_view kind;
  std::string cause;
  std::string fix;
};

std::optional<RequestFailure> failure_of(const std::function<void()>& work) try {
  work();
  return std::nullopt;
} catch (const UnknownRange& error) {
  return RequestFailure{"unknown-range", error.what(), error.fix()};
} catch (const OverMemoryLimit& error) {
  return RequestFailure{"memory", error.what(), error.fix()};
} catch (const FileError& error) {
  const bool is_missing = error.code() == std::errc::no_such_file_or_directory;
  return RequestFailure{is_missing ? "missing-file" : "error", error.what(), error.fix()};
} catch (const Error& error) {
  return RequestFailure{"error", error.what(), error.fix()};
} catch (const std::bad_alloc&) {
  return RequestFailure{"memory", "out of memory", "Use a machine with more, or select a part."};
} catch (const std::exception& error) {
  return RequestFailure{"error", error.what(), ""};
}

}  // namespace

void Request::run(const std::function<void()>& work) noexcept try {
  const InterruptibleScope scope(&is_interrupted);
  const std::optional<RequestFailure> failure = failure_of(work);
  JsonWriter json;
  json.object([&] {
    json.key("warnings").array([&] {
      for (const std::string& warning : warnings) json.value(warning);
    });
    if (!failure) return;
    json.field("kind", failure->kind);
    json.field("cause", failure->cause);
    json.field("fix", failure->fix);
  });
  outcome = json.text();
} catch (...) {
  outcome.clear();  // there is not even memory for that
}

}  // namespace warptrace
