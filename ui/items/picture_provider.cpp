#include "ui/items/picture_provider.h"

#include <QPainter>

#include "app/chat/stored_picture.h"

namespace dray::ui {
namespace {

constexpr QSize kLargestShown(8192, 8192);  // which any GPU takes as a texture

// Here, because the software renderer has no masks.
QImage roundedToFill(const QImage& image, QSize size, double radius) {
    QRect middle({}, size.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
    middle.moveCenter(image.rect().center());
    QImage rounded(size, QImage::Format_ARGB32_Premultiplied);
    rounded.fill(Qt::transparent);
    QPainter painter(&rounded);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(image.copy(middle & image.rect()).scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    painter.drawRoundedRect(rounded.rect(), radius, radius);
    return rounded;
}

}  // namespace

QImage PictureProvider::requestImage(const QString& id, QSize* size, const QSize& wanted) {
    const std::string hash = id.section('/', 0, 0).toStdString();
    QImage image;
    try {
        image =
            id.contains('/') && !wanted.isEmpty()
                ? roundedToFill(app::thumbnailOf(attachments_, hash), wanted,
                                id.section('/', 1).toDouble() * wanted.height())
                : app::imageOf(attachments_, hash, wanted.isEmpty() ? kLargestShown : wanted.boundedTo(kLargestShown));
    } catch (const std::exception&) {
        return {};  // the Image shows that it is missing
    }
    *size = image.size();
    return image;
}

}  // namespace dray::ui
