#pragma once

#include <QLoggingCategory>

namespace dray::app {

// Qt has much to say about the style of JavaScript libraries, and about pictures whose faults Dray reports itself.
// Each setting of the rules replaces the last, so they all stand here.
inline void quietenQt() { QLoggingCategory::setFilterRules("qt.qml.compiler=false\nqt.imageformats.*=false"); }

}  // namespace dray::app
