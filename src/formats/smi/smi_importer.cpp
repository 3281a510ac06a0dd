#include "formats/smi/smi_importer.h"

#include <algorithm>

#include "base/text.h"
#include "base/unicode.h"
#include "formats/smi/column_parser.h"
#include "formats/smi/csv_parser.h"
#include "formats/smi/detail_parser.h"
#include "formats/smi/log_builder.h"
#include "formats/smi/table_parser.h"
#include "formats/smi/words.h"

namespace warptrace {
namespace {

using smi::Line;

constexpr std::size_t kBlockBytes = 1 << 20;
constexpr std::size_t kLongestLine = 64 << 20;

// Whatever a system ends lines with.
void for_each_line(ByteStream& bytes, const auto& take) {
  std::string buffer;
  bool is_after_return = false;
  for (std::size_t kept = 0;;) {
    if (kept > kLongestLine) throw Error("it has a line of over 64 MiB, as no log has");
    buffer.resize(std::max(buffer.size(), kept + kBlockBytes));
    const std::size_t count = bytes.read({&buffer[kept], kBlockBytes});
    std::string_view rest(buffer.data(), kept + count);
    if (count == 0) return rest.empty() ? void() : take(Line{rest, false});
    std::size_t next_return = rest.find('\r');
    for (std::size_t at = 0, next_feed = rest.find('\n');;) {
      const std::size_t end = std::min(next_feed, next_return);
      if (end == std::string_view::npos) {
        rest.remove_prefix(at);
        break;
      }
      if (!is_after_return || end != next_feed || end != at) take(Line{rest.substr(at, end - at)});
      is_after_return = end == next_return;
      at = end + 1;
      (is_after_return ? next_return : next_feed) = rest.find(rest[end], at);
    }
    kept = rest.size();
    std::ranges::copy(rest, buffer.begin());
  }
}

// Without a terminal's escapes, the marks of appended files, and a web page's spaces.
std::string plain(std::string_view text) {
  std::string line = replace_all(std::string(text), "\xC2\xA0", " ");
  line = replace_all(replace_all(std::move(line), "\xEF\xBB\xBF", ""), std::string(1, '\0'), "");
  for (std::size_t at = 0; (at = line.find("\x1B[", at)) != std::string::npos;)
    line.erase(at, std::min(line.find_first_not_of("0123456789;?", at + 2), line.size()) - at + 1);
  return line;
}

class LogReader {
 public:
  explicit LogReader(std::string_view fields) : csv_(log_, fields) {}

  void take(Line line) {
    ++line_number_;
    std::string cleaned;
    unsigned char unusual = 0;
    for (const char c : line.text)
      unusual |= static_cast<unsigned char>(static_cast<signed char>(c) < ' ');
    if (unusual != 0) line.text = cleaned = plain(line.text);
    if (trim(line.text).empty() || understands(line)) return;
    if (contains(line.text, "GPU is lost") || contains(line.text, "Unable to determine the device"))
      log_.notice("gpu-lost",
                  "nvidia-smi said {count} time(s) that a GPU was lost or unreachable.");
    if (skipped_++ == 0)
      first_skipped_ = concat("line ", line_number_, ": ", elide(printable(trim(line.text)), 60));
  }

  void finish(BatchSink& sink, bool has_fields) {
    table_.finish();
    details_.finish();
    csv_.finish();
    if (log_.empty()) {
      throw Error(
          concat("it has no whole reading of a GPU", skipped_ > 0 ? "; see " : "", first_skipped_),
          has_fields ? "Check that --fields lists every column, in order."
                     : "Log for longer, and check that nvidia-smi works there.");
    }
    if (skipped_ > 0) {
      log_.notice(
          "skipped-lines",
          concat("Skipped ", skipped_, " line(s) with no reading. The first is ", first_skipped_));
    }
    log_.finish(sink);
  }

 private:
  bool understands(Line line) {
    if (!details_.is_inside() && table_.take(line, above_)) return true;
    if (details_.take(line)) return true;
    const bool is_other = table_.take(line, above_) || columns_.take(line, above_) ||
                          take_moment(line.text) || csv_.take(line, above_);
    if (is_other) details_.finish();
    return is_other;
  }

  // A line of `date`, or one each of Windows's `date /T` and `time /T`.
  bool take_moment(std::string_view text) {
    constexpr std::size_t kLongest = 64;
    text = trim(text);
    if (text.ends_with("\\n\",")) text.remove_suffix(4);  // in a notebook
    const bool may_be_row =
        contains(text, ";") || (contains(text, ",") && !contains(text, "day, "));
    if (text.size() > kLongest || may_be_row) return false;
    smi::Moment moment = smi::parse_moment(text);
    if (moment.has_other_words || (!moment.midnight && !moment.time_of_day)) return false;
    if (!moment.midnight) moment.midnight = lone_date_;
    lone_date_ = moment.time_of_day ? std::nullopt : moment.midnight;
    above_ = moment.stamp();
    above_.line = line_number_;
    return true;
  }

  smi::LogBuilder log_;
  smi::TableParser table_{log_};
  smi::DetailParser details_{log_};
  smi::ColumnParser columns_{log_};
  smi::CsvParser csv_;
  smi::Stamp above_;
  std::optional<Time> lone_date_;
  std::uint64_t line_number_ = 0;
  std::uint64_t skipped_ = 0;
  std::string first_skipped_;
};

std::string_view pop_line(std::string_view& text) { return smi::pop_word(text, "\r\n"); }

}  // namespace

bool looks_like_smi_log(std::string_view start) {
  if (contains(start, "\"traceEvents\"")) return false;  // a trace may quote it
  for (const std::string_view mark :
       {"| NVIDIA-SMI", "NVSMI LOG", "nvidia_smi_log", "Attached GPUs", "Pwr:Usage/Cap"}) {
    if (contains(start, mark)) return true;
  }
  if (contains(start, "MiB |") && contains(start, "W /")) return true;
  for (std::string_view line; !(line = pop_line(start)).empty();) {
    if (line.size() < 20'000 &&
        (smi::CsvParser::is_header(line) || (line.starts_with('#') && contains(line, "Idx"))))
      return true;
  }
  return false;
}

bool looks_like_headerless_smi_csv(std::string_view start) {
  const std::string_view line = pop_line(start);
  const std::vector<std::string_view> cells = split(line, contains(line, ";") ? ';' : ',');
  const auto is_value = [](std::string_view cell) {
    return smi::parse_quantity(cell).thousandths != kUnknown;
  };
  return !line.starts_with('{') && 3 * std::ranges::count_if(cells, is_value) > std::ssize(cells);
}

void import_smi_log(Input& input, BatchSink& sink) {
  LogReader reader(input.fields());
  for_each_line(input.bytes(), [&reader](Line line) { reader.take(line); });
  sink.damage().cut |= input.bytes().is_damaged();
  reader.finish(sink, !input.fields().empty());
}

}  // namespace warptrace
