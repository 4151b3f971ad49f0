#pragma once

#include <QImage>
#include <QImageIOHandler>
#include <string_view>

#include "inference/core/error.h"
#include "inference/vision/picture.h"

// What decode.cpp asks of each format. The messages of a codec's errors go on from the picture's name.
namespace dray::app::pictures {

using Turn = QImageIOHandler::Transformations;

struct Stored {
    Size size;
    Turn turn;  // that makes it upright

    Size upright() const {
        return turn.testFlag(QImageIOHandler::TransformationRotate90) ? Size{size.height, size.width} : size;
    }
};

struct Codec {
    Stored (*inspect)(const QByteArray& bytes);
    // Gives RGB888. It may be up to `shrink` times smaller on each side, where that saves work.
    QImage (*decode)(const QByteArray& bytes, const Stored& stored, int shrink);
};

extern const Codec kJpeg, kPng, kHeif, kQtFormats;

struct Kind {
    std::string_view format;
    const Codec* codec = nullptr;
    std::string_view description = {};  // of a kind that is known but not read
};

// With no codec, if Dray does not read it.
Kind kindOf(std::string_view bytes);

inline std::string_view viewOf(const QByteArray& bytes) { return {bytes.data(), static_cast<size_t>(bytes.size())}; }

[[noreturn]] inline void failCutShort() { fail(Fault::BadFile, "is cut short. Copy or download it again."); }
[[noreturn]] inline void failDamaged(std::string_view why) { fail(Fault::BadFile, "is damaged ({}).", why); }

}  // namespace dray::app::pictures
