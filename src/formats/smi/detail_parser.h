#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/smi/reading.h"

namespace warptrace::smi {

// The output of -q, as text or with -x as XML. Both have the same sections under nearly the same
// names. A looped log is many XML documents, the last of them cut, which no XML library reads.
class DetailParser {
 public:
  explicit DetailParser(ReadingSink& sink) : sink_(sink) {}

  // False if the line is no part of such output.
  bool take(Line line);
  bool is_inside() const { return is_in_text_ || is_in_xml_; }
  void finish();

 private:
  bool take_text(std::string_view text);
  void take_xml(std::string_view text);
  void take_tag(std::string_view tag);
  void take_field(std::string_view section, std::string_view key, std::string_view value);
  void begin_gpu(std::string_view bus);
  void end_gpu();

  ReadingSink& sink_;
  bool is_in_text_ = false;
  bool is_in_xml_ = false;
  Stamp stamp_;
  std::optional<Reading> gpu_;
  bool has_values_ = false;
  std::int32_t instant_power_ = kUnknown;

  std::string section_;  // of the text
  bool is_in_mig_device_ = false;
  std::vector<std::string> elements_;  // the open ones
  std::string content_;
};

}  // namespace warptrace::smi
