#pragma once

#include <QQuickImageProvider>

#include "app/history/attachments.h"

namespace dray::ui {

// Attached pictures for an Image, read off the window's thread. "HASH" is the picture, and "HASH/SHARE" a thumbnail
// that fills the size asked for, with corners rounded by that share of its height.
class PictureProvider : public QQuickImageProvider {
public:
    explicit PictureProvider(app::Attachments attachments)
        : QQuickImageProvider(Image, ForceAsynchronousImageLoading), attachments_(std::move(attachments)) {}

    QImage requestImage(const QString& id, QSize* size, const QSize& wanted) override;

private:
    app::Attachments attachments_;
};

}  // namespace dray::ui
