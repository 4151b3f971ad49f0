#pragma once

namespace dray::ui {

// Multiplies the desktop's own scale by `zoom`, for this program. Open windows keep their size on the screen, and grow
// only to reach their minimum.
void zoomScreens(double zoom);

}  // namespace dray::ui
