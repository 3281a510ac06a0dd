#include "export/arrow_stream.h"

#include <bit>
#include <cerrno>
#include <deque>
#include <string>

#include "base/error.h"
#include "base/interruption.h"

namespace warptrace {
namespace {

// What an ArrowSchema or an ArrowArray points to. Nested ones that have been moved out are no
// longer ours to release.
template <class Node>
struct NodeData {
  NodeData() = default;
  NodeData(const NodeData&) = delete;
  NodeData& operator=(const NodeData&) = delete;
  ~NodeData() {
    for (Node& node : nested) {
      if (node.release != nullptr) node.release(&node);
    }
  }

  void add_child(const Node& child) { children.push_back(&nested.emplace_back(child)); }
  void add_dictionary(const Node& values) { dictionary = &nested.emplace_back(values); }

  std::deque<Node> nested;
  std::vector<Node*> children;
  Node* dictionary = nullptr;
};

struct SchemaData : NodeData<ArrowSchema> {
  std::string name;
};

struct ArrayData : NodeData<ArrowArray> {
  std::shared_ptr<const ArrowColumn> column;
  std::vector<const void*> buffers;
};

template <class Node, class Data>
Node owning(Node node, std::unique_ptr<Data> data) {
  if constexpr (requires { node.children; }) {
    node.n_children = static_cast<std::int64_t>(data->children.size());
    node.children = data->children.data();
    node.dictionary = data->dictionary;
  }
  node.private_data = data.release();
  node.release = [](Node* released) {
    delete static_cast<Data*>(released->private_data);
    released->release = nullptr;
  };
  return node;
}

const char* format_of(ArrowType type) {
  constexpr const char* kFormats[] = {"l", "g", "U", "i"};
  return kFormats[static_cast<std::size_t>(type)];
}

ArrowSchema plain_field(const char* format, std::unique_ptr<SchemaData> data) {
  const ArrowSchema field{.format = format, .name = data->name.c_str(), .flags = kArrowNullable};
  return owning(field, std::move(data));
}

ArrowSchema schema_of(const std::vector<Column>& columns) {
  auto table = std::make_unique<SchemaData>();
  for (const Column& column : columns) {
    const ArrowType type = arrow_type_of(column);
    auto field = std::make_unique<SchemaData>();
    field->name = column.key;
    if (type == ArrowType::kDictionary)
      field->add_dictionary(
          plain_field(format_of(ArrowType::kLargeText), std::make_unique<SchemaData>()));
    table->add_child(plain_field(format_of(type), std::move(field)));
  }
  return owning(ArrowSchema{.format = "+s", .name = ""}, std::move(table));
}

// Some consumers follow the pointer even to a buffer of no bytes.
template <class Value>
const void* buffer_of(const Table<Value>& values, std::size_t first = 0) {
  alignas(64) static constexpr std::int64_t kNothing = 0;
  return values.data() != nullptr ? static_cast<const void*>(values.data() + first) : &kNothing;
}

ArrowArray plain_array(std::size_t length, std::size_t nulls, std::unique_ptr<ArrayData> data) {
  const ArrowArray array{.length = static_cast<std::int64_t>(length),
                         .null_count = static_cast<std::int64_t>(nulls),
                         .n_buffers = static_cast<std::int64_t>(data->buffers.size()),
                         .buffers = data->buffers.data()};
  return owning(array, std::move(data));
}

ArrowArray dictionary_of(const std::shared_ptr<const ArrowColumn>& column) {
  auto data = std::make_unique<ArrayData>();
  data->column = column;
  data->buffers = {nullptr, buffer_of(column->text_offsets), buffer_of(column->text)};
  return plain_array(column->text_offsets.size() - 1, 0, std::move(data));
}

// `first` is a multiple of kRowsInArray.
ArrowArray array_of(const std::shared_ptr<const ArrowColumn>& column, std::size_t first,
                    std::size_t rows) {
  const std::span words(column->validity.data() + first / kRowsInWord,
                        (rows + kRowsInWord - 1) / kRowsInWord);
  std::size_t nulls = rows;
  for (const std::uint64_t word : words) nulls -= static_cast<std::size_t>(std::popcount(word));
  const void* validity = nulls == 0 ? nullptr : words.data();
  const std::size_t first_value = column->is_constant ? 0 : first;
  auto data = std::make_unique<ArrayData>();
  data->column = column;
  switch (column->type) {
    case ArrowType::kInt64:
      data->buffers = {validity, buffer_of(column->integers, first_value)};
      break;
    case ArrowType::kFloat64:
      data->buffers = {validity, buffer_of(column->reals, first_value)};
      break;
    case ArrowType::kLargeText:
      data->buffers = {validity, buffer_of(column->text_offsets, first), buffer_of(column->text)};
      break;
    case ArrowType::kDictionary:
      data->buffers = {validity, buffer_of(column->indices, first_value)};
      data->add_dictionary(dictionary_of(column));
      break;
  }
  return plain_array(rows, nulls, std::move(data));
}

ArrowArray array_of(const ArrowBatch& batch, std::size_t first) {
  const std::size_t rows = std::min(batch.rows - first, kRowsInArray);
  auto data = std::make_unique<ArrayData>();
  data->buffers = {nullptr};
  for (const auto& column : batch.columns) data->add_child(array_of(column, first, rows));
  return plain_array(rows, 0, std::move(data));
}

struct StreamData {
  std::vector<Column> columns;
  NextBatch next;
  std::optional<ArrowBatch> batch;
  std::size_t next_row = 0;
  int failure = 0;  // it stays, since the rows after it would pass for the whole rest
  std::string message;

  ArrowArray next_array() {
    if (!batch || next_row >= batch->rows) {
      batch.reset();  // before the next takes as much
      batch = next();
      next_row = 0;
    }
    return batch ? array_of(*batch, std::exchange(next_row, next_row + kRowsInArray))
                 : ArrowArray();
  }

  static StreamData& of(ArrowArrayStream* stream) {
    return *static_cast<StreamData*>(stream->private_data);
  }

  int fail(int number, std::string text) {
    message = std::move(text);
    return failure = number;
  }

  int attempt(const std::function<void()>& work) try {
    if (failure == 0) work();
    return failure;
  } catch (const Error& error) {
    return fail(EIO, error.with_fix());
  } catch (const Interrupted&) {
    return fail(EINTR, "interrupted");
  } catch (const std::bad_alloc&) {
    return fail(ENOMEM, "out of memory");
  } catch (const std::exception& error) {
    return fail(EIO, error.what());
  }
};

}  // namespace

ArrowArrayStream make_arrow_stream(std::vector<Column> columns, NextBatch next) {
  const ArrowArrayStream functions{
      .get_schema =
          [](ArrowArrayStream* stream, ArrowSchema* out) {
            StreamData& data = StreamData::of(stream);
            return data.attempt([&] { *out = schema_of(data.columns); });
          },
      .get_next =
          [](ArrowArrayStream* stream, ArrowArray* out) {
            StreamData& data = StreamData::of(stream);
            return data.attempt([&] { *out = data.next_array(); });
          },
      .get_last_error =
          [](ArrowArrayStream* stream) { return StreamData::of(stream).message.c_str(); }};
  return owning(functions,
                std::make_unique<StreamData>(StreamData{std::move(columns), std::move(next)}));
}

}  // namespace warptrace
