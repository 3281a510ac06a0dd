#pragma once

#include "trace/batch_builder.h"

namespace warptrace {

// Turns rows of one batch into rows for another batch of the same source.
//
//   const RowCopier copy(batch, builder);
//   builder.rows().calls.push_back(copy(batch.calls[0]));
class RowCopier {
 public:
  RowCopier(const Batch& from, BatchBuilder& to) : from_(from), to_(to) {}

  template <class Row>
  Row operator()(Row row) const {
    for_each_column<Row>([&](ColumnId /*id*/, auto member, auto content) {
      if constexpr (is_index(content())) row.*member = index_for(content, row.*member);
    });
    return row;
  }

  template <class Row>
  void append(const std::vector<Row>& rows, std::vector<Row>& to) const {
    for (const Row& row : rows) to.push_back((*this)(row));
  }

  StringId index_for(Content<Holds::kString> /*content*/, StringId id) const {
    return id == 0 ? 0 : to_.string(from_.strings[id]);
  }
  Index index_for(Content<Holds::kStream> /*content*/, Index index) const {
    return to_.stream(from_.streams[index]);
  }
  Index index_for(Content<Holds::kThread> /*content*/, Index index) const {
    const Thread& thread = from_.threads[index];
    return to_.thread(thread.id, from_.strings[thread.name]);
  }
  Index index_for(Content<Holds::kWork> /*content*/, Index index) const {
    return to_.work((*this)(from_.works[index]));
  }

 private:
  const Batch& from_;
  BatchBuilder& to_;
};

// The rows of the state tables.
inline void append_unfinished(const Batch& from, BatchBuilder& to) {
  const RowCopier copy(from, to);
  for_each_state_table([&](auto /*table*/, const auto& rows, auto& own) { copy.append(rows, own); },
                       from, to.rows());
}

}  // namespace warptrace
