// The report's figures on the page: a card for each GPU, and the tables.
#pragma once

#include "analysis/report.h"
#include "base/json_writer.h"
#include "view/scene.h"

namespace warptrace {

// The scene's device for a GPU of the report. `device` is the one in the GPU's own file.
std::optional<Index> device_in(const Scene& scene, const std::string& file, Index device,
                               std::string_view uuid, std::int32_t ordinal,
                               std::optional<std::int32_t> rank);

// Adds the members for `work`, which is the report's or that of its steps.
void write_figures(JsonWriter& json, const Scene& scene, const Report& report,
                   const WorkSummary& work);

}  // namespace warptrace
