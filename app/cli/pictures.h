#pragma once

#include <QByteArray>
#include <span>
#include <string>

#include "inference/runtime/encoder.h"
#include "inference/runtime/model.h"

// From picture files to what a model takes, with progress and costs on standard error, and Ctrl+C to stop.
namespace dray::cli {

struct PictureFile {
    std::string name;
    QByteArray bytes;
    Size size;
};

// Decodes each on trial, so that a bad file is refused before a model loads.
std::vector<PictureFile> checkPictures(const std::vector<std::string>& paths);

// A path as a terminal types it when a file is dropped there: perhaps quoted, escaped or a URL.
std::string pathFromTyped(std::string_view typed);

// Says what it will cost, and decodes it.
Picture openPicture(const PictureFile& file, const Sight& sight, Detail detail);

// Refuses, before it encodes any, if the model cannot see, or its context cannot hold them beside the `earlier` ones.
EncodedPictures encodePictures(const Model& model, std::span<const PictureFile> files, Detail detail,
                               const EncodedPictures& earlier);

}  // namespace dray::cli
