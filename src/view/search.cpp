#include "view/search.h"

#include "view/terms.h"

namespace warptrace {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool fits(std::string_view name, std::string_view text) {
  const bool is_quoted = text.size() > 2 && text.starts_with('"') && text.ends_with('"');
  return is_quoted ? name == text.substr(1, text.size() - 2)
                   : !std::ranges::search(name, text, {}, lower, lower).empty();
}

}  // namespace

Search::Search(const Scene& scene, std::string_view text)
    : scene_(scene), by_label_(scene.labels.count()) {
  match_labels(text);
  for (const Track& track : scene.tracks) {
    if (!track.is_plot() && style_of(track.kind).is_searched)
      std::ranges::copy(track.lanes(), std::back_inserter(lanes_));
  }
  if (std::ranges::find(by_label_, true) != by_label_.end() && nearest({-kForever}, false)) return;
  match_stacks(text);
  std::erase_if(lanes_, [&](Index id) {
    return by_stack_.empty() || scene.track_of(id).kind != TrackKind::kStream;
  });
}

void Search::match_labels(std::string_view text) {
  const Labels& labels = scene_.labels;
  const bool is_exact = is_term(text);
  for (LabelId id = 0; id < by_label_.size(); ++id) {
    by_label_[id] = is_exact ? std::ranges::count(labels.terms(id), text) > 0
                             : fits(labels[id].text, text) || fits(labels.full_name(id), text);
  }
}

void Search::match_stacks(std::string_view text) {
  const bool is_exact = is_term(text);
  const CallSites& sites = scene_.view.call_sites();
  std::vector<bool> by_line;
  for (const SourceLine& line : sites.lines())
    by_line.push_back(is_exact ? std::ranges::count(terms_for(line), text) > 0
                               : fits(line.label(), text));
  std::map<StringId, bool> by_operator = {{0, false}};
  std::vector<bool> by_stack;
  for (StackId stack = 0; stack < scene_.trace.frames.size(); ++stack) {
    const auto [entry, is_new] = by_operator.try_emplace(sites.operator_of(stack));
    const std::string_view name = scene_.trace.text(entry->first);
    if (is_new)
      entry->second = is_exact ? term_for(TermKind::kOperator, name) == text : fits(name, text);
    const Index line = sites.line_of(stack);
    by_stack.push_back(entry->second || (line != kNone && by_line[line]));
  }
  if (std::ranges::find(by_stack, true) != by_stack.end()) by_stack_ = std::move(by_stack);
}

std::uint64_t Search::count(Position last) const {
  std::uint64_t count = 0;
  for (const Index id : lanes_) {
    const Lane& lane = scene_.lane(id);
    const Index end = lane.first_not(
        [&](Index index) { return Position{lane.at(index).start, id, index} <= last; });
    for (Index index = 0; index < end; ++index)
      count += matches({id, index}, lane.at(index).tag) ? 1U : 0U;
  }
  return count;
}

std::vector<bool> Search::mark(Grid grid) const {
  std::vector<bool> pixels(static_cast<std::size_t>((grid.to - grid.from) / grid.step + 1));
  for (const Index id : lanes_) {
    const Lane& lane = scene_.lane(id);
    for (Index index = lane.first_from(grid.from), size = lane.size(); index < size; ++index) {
      const Slice slice = lane.at(index);
      if (slice.start >= grid.to) break;
      if (slice.start >= grid.from && matches({id, index}, slice.tag))
        pixels[static_cast<std::size_t>((slice.start - grid.from) / grid.step)] = true;
    }
  }
  return pixels;
}

std::optional<Position> Search::nearest_in(Index id, Position from, bool backwards,
                                           Time limit) const {
  const Lane& lane = scene_.lane(id);
  const Index size = lane.size();
  const Index split = lane.first_not([&](Index index) {
    const Position own{lane.at(index).start, id, index};
    return backwards ? own < from : own <= from;
  });
  // Going back past 0 wraps round, and so ends the loop too.
  for (Index index = backwards ? split - 1 : split; index < size; backwards ? --index : ++index) {
    const Slice slice = lane.at(index);
    if (backwards ? slice.start < limit : slice.start > limit) break;
    if (matches({id, index}, slice.tag)) return Position{slice.start, id, index};
  }
  return std::nullopt;
}

// In ever wider windows, so that lanes without a match are not read to their end.
std::optional<Position> Search::nearest(Position from, bool backwards) const {
  const Time start = std::clamp(from.start, scene_.extent.start, scene_.extent.end);
  const Time no_limit = backwards ? -kForever : kForever;
  for (const int shift : {16, 12, 8, 4, 0}) {
    const Time room = backwards ? scene_.extent.start - start : scene_.extent.end - start;
    // A slice may begin before the selection does.
    const Time limit = shift > 0 ? start + (room >> shift) : no_limit;
    std::optional<Position> best;
    for (const Index lane : lanes_) {
      const auto found = nearest_in(lane, from, backwards, best ? best->start : limit);
      if (found && (!best || backwards == (*best < *found))) best = found;
    }
    if (best) return best;
  }
  return std::nullopt;
}

std::optional<Position> Search::next(Position from, bool backwards) const {
  const std::optional<Position> found = nearest(from, backwards);
  return found ? found : nearest({.start = backwards ? kForever : -kForever}, backwards);
}

}  // namespace warptrace
