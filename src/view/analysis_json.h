#pragma once

#include <string>

#include "analysis/report.h"
#include "view/scene.h"

namespace warptrace {

// The report as the page shows it, in the terminal's words. The scene must be complete.
// web/src/data/report.ts has its shape.
std::string analysis_json(const Scene& scene, const Report& report);

// What the terminal would print.
std::string page_text(const Report& report);

}  // namespace warptrace
