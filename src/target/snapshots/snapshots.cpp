#include "target/snapshots/snapshots.h"

#include <algorithm>

namespace warptrace {

Snapshots::Snapshots(const RecordRequest& request, RecordedJob& job, const JobCard& card)
    : file_(choose_file(request, card.folder)),
      asked_({card.folder, request.keep != kForever, request.settings.standby}, job, file_,
             watch_) {
  if (request.keep != kForever && request.most_unasked > 0 && request.save_unasked)
    unasked_.emplace(request, job, *file_, watch_);
  try {
    write_job_card(card);
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch)
    // A spool that is full or gone has its own warning, and the recording goes on without a card.
  }
}

RecordingFile* Snapshots::choose_file(const RecordRequest& request, const std::string& folder) {
  if (request.file != nullptr || (request.keep == kForever && !request.settings.standby))
    return request.file;
  return &copy_.emplace(File(folder + "/kept.wtr", File::Mode::kCreateNew),
                        request.keep == kForever ? kSecond : request.keep);
}

void Snapshots::observe(std::string_view chunk) {
  if (copy_) copy_->write(chunk);
  if (file_ == nullptr) return;
  asked_.observe(file_->latest_batch());
  const std::optional<Stall> stall = watch_.add(file_->latest_batch());
  if (stall && unasked_) unasked_->notice(*stall);
}

void Snapshots::work(bool is_last) {
  asked_.serve(is_last);
  if (unasked_) unasked_->watch(is_last);
  if (file_ != nullptr)
    file_->hold_from(std::min(asked_.held_from(), unasked_ ? unasked_->held_from() : kForever));
}

}  // namespace warptrace
