#pragma once

#include <QImage>

#include "app/history/attachments.h"
#include "app/history/conversation.h"

// Pictures into and out of Attachments. These block, throw Error, and may run on any thread.
namespace dray::app {

struct StoredPicture {
    Attachment picture;
    Hold hold;
};

// Stores only what can be decoded to its end.
StoredPicture storePicture(const Attachments& attachments, const QByteArray& bytes, const std::string& name);

Picture pixelsOf(const Attachments& attachments, const Attachment& picture);
QImage imageOf(const Attachments& attachments, const std::string& hash, QSize bound);
// Quick, however large the picture is.
QImage thumbnailOf(const Attachments& attachments, const std::string& hash);

}  // namespace dray::app
