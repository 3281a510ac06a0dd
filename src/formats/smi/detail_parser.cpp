#include "formats/smi/detail_parser.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "formats/smi/words.h"

namespace warptrace::smi {
namespace {

constexpr std::size_t kDeepest = 32;
constexpr std::size_t kLongestContent = 4096;

struct Field {
  std::string_view section;  // "" if the key is enough
  std::string_view key;
  std::int32_t Sample::* member;
};

constexpr Field kFields[] = {{"utilization", "gpu", &Sample::utilization},
                             {"utilization", "gpu_util", &Sample::utilization},
                             {"utilization", "memory", &Sample::memory_utilization},
                             {"utilization", "memory_util", &Sample::memory_utilization},
                             {"fb_memory_usage", "used", &Sample::memory_used},
                             {"fb_memory_usage", "total", &Sample::memory_total},
                             {"memory_usage", "used", &Sample::memory_used},
                             {"memory_usage", "total", &Sample::memory_total},
                             {"temperature", "gpu", &Sample::temperature},
                             {"temperature", "gpu_current_temp", &Sample::temperature},
                             {"temperature", "gpu_temp", &Sample::temperature},
                             {"power_readings", "power_draw", &Sample::power},
                             {"power_readings", "average_power_draw", &Sample::power},
                             {"power_readings", "power_limit", &Sample::power_limit},
                             {"power_readings", "current_power_limit", &Sample::power_limit},
                             {"clocks", "sm", &Sample::sm_clock},
                             {"clocks", "sm_clock", &Sample::sm_clock},
                             {"clocks", "memory", &Sample::memory_clock},
                             {"clocks", "mem_clock", &Sample::memory_clock},
                             {"", "rx_throughput", &Sample::pcie_in},
                             {"", "rx_util", &Sample::pcie_in},
                             {"", "tx_throughput", &Sample::pcie_out},
                             {"", "tx_util", &Sample::pcie_out},
                             {"", "fan_speed", &Sample::fan}};

// As XML spells it: "fb_memory_usage" for "FB Memory Usage".
std::string identifier(std::string_view title) {
  std::string name(trim(title));
  for (char& c : name)
    c = c == ' ' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

bool is_title(std::string_view text) {
  return std::isupper(static_cast<unsigned char>(text[0])) != 0 && text.size() < 60 &&
         text.find_first_of("$>,|:") == std::string_view::npos;
}

}  // namespace

bool DetailParser::take(Line line) {
  if (contains(line.text, "NVSMI LOG")) {
    finish();
    return is_in_text_ = true;
  }
  for (const std::string_view start : {"<?xml", "<nvidia_smi_log>"}) {
    if (const std::size_t at = line.text.find(start);
        at != std::string_view::npos && at > 0 && !elements_.empty()) {
      take_xml(line.text.substr(0, at));
      line.text.remove_prefix(at);
    }
    if (!contains(line.text, start)) continue;
    finish();
    is_in_xml_ = true;
    break;
  }
  if (is_in_xml_) {
    // A DTD or an element's content may go on over indented lines.
    const bool is_markup = line.text.find_first_of("<>") != std::string_view::npos ||
                           line.text.starts_with("  ") || line.text.starts_with('\t');
    if (is_markup) take_xml(line.text);
    return is_markup;
  }
  // A loop prints the title only once, and people cut it off.
  is_in_text_ |=
      trim(line.text).starts_with("Timestamp  ") || trim(line.text).starts_with("Timestamp :");
  return is_in_text_ && take_text(line.text);
}

void DetailParser::finish() {
  if (is_in_xml_ && gpu_) sink_.notice("cut-reading", kCutMessage);
  if (is_in_text_) end_gpu();
  gpu_.reset();
  elements_.clear();
  is_in_text_ = is_in_xml_ = false;
}

bool DetailParser::take_text(std::string_view text) {
  const bool is_indented = text.starts_with(' ') || text.starts_with('\t');
  text = trim(text);
  const std::size_t colon = text.ends_with(" :") ? text.size() - 2 : text.find(" : ");
  if (colon != std::string_view::npos) {
    const std::string key = identifier(text.substr(0, colon));
    if (key == "timestamp") end_gpu();
    is_in_mig_device_ &= key != "accounting_mode";
    if (!is_in_mig_device_) take_field(section_, key, trim(text.substr(colon + 2)));
  } else if (text.starts_with("GPU 0") && contains(text, ":")) {
    end_gpu();
    begin_gpu(text.substr(4));
  } else if (is_indented || (gpu_ && is_title(text))) {
    section_ = identifier(text);
    // Only the next GPU-wide section ends the list, which has sections of the same names.
    is_in_mig_device_ =
        section_ == "mig_device" ||
        (is_in_mig_device_ && (section_.ends_with("memory_usage") || section_.ends_with("memory") ||
                               section_.ends_with("attributes") || section_ == "shared" ||
                               section_ == "ecc_errors" || section_ == "volatile"));
  } else {
    return false;
  }
  return true;
}

void DetailParser::take_xml(std::string_view text) {
  for (std::size_t open = text.find('<'); open != std::string_view::npos; open = text.find('<')) {
    const std::size_t close = text.find('>', open);
    if (close == std::string_view::npos) return;
    content_ = text.substr(0, std::min(open, kLongestContent));
    take_tag(text.substr(open + 1, close - open - 1));
    text.remove_prefix(close + 1);
  }
}

void DetailParser::take_tag(std::string_view tag) {
  if (tag.empty() || tag[0] == '!' || tag[0] == '?' || tag.ends_with('/')) return;
  if (tag[0] != '/') {
    std::string_view attributes = tag;
    const std::string_view name = pop_word(attributes);
    if (elements_.size() < kDeepest) elements_.emplace_back(name);
    pop_word(attributes, "\"");
    if (name == "gpu") begin_gpu(pop_word(attributes, "\""));
    return;
  }
  if (elements_.empty() || elements_.back() != tag.substr(1)) return;
  // Deeper ones, such as a MIG device's memory, are not the GPU's.
  const auto gpu = std::ranges::find(elements_, "gpu");
  if (elements_.end() - gpu <= 3) {
    take_field(elements_.size() < 2 ? "" : elements_[elements_.size() - 2], elements_.back(),
               replace_all(std::string(trim(content_)), "&amp;", "&"));
  }
  if (elements_.back() == "gpu") end_gpu();
  elements_.pop_back();
  is_in_xml_ = !elements_.empty();
}

void DetailParser::take_field(std::string_view section, std::string_view key,
                              std::string_view value) {
  if (!gpu_) {
    if (key == "timestamp") stamp_ = parse_moment(value).stamp();
    if (key == "driver_version" || key == "kmd_version") sink_.set_driver(value);
    return;
  }
  if (key == "product_name") gpu_->name = value;
  if ((key == "gpu_uuid" || key == "uuid") && value.starts_with("GPU-")) gpu_->uuid = value;
  if (section.ends_with("_reasons")) note_clock_event(clock_event_bit(key), value, gpu_->values);
  if (section == "gpu_power_readings") section = "power_readings";

  // Every value has a unit, unless it was cut.
  const Quantity quantity = parse_quantity(value);
  const std::int32_t known = quantity.has_unit ? quantity.thousandths : kUnknown;
  if (section == "power_readings" && key.starts_with("instant")) instant_power_ = known;
  for (const Field& field : kFields) {
    if (field.key != key || (!field.section.empty() && field.section != section)) continue;
    has_values_ = true;
    if (known != kUnknown) gpu_->values.*field.member = known;
  }
}

void DetailParser::begin_gpu(std::string_view bus) {
  gpu_ = Reading{.bus = std::string(bus), .stamp = stamp_};
  has_values_ = is_in_mig_device_ = false;
  instant_power_ = kUnknown;
  section_.clear();
}

void DetailParser::end_gpu() {
  if (!gpu_) return;
  if (gpu_->values.power == kUnknown) gpu_->values.power = instant_power_;
  if (has_values_) sink_.add(*gpu_);
  gpu_.reset();
}

}  // namespace warptrace::smi
