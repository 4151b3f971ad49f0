#pragma once

#include <QImage>
#include <QList>
#include <QUrl>
#include <optional>

class QMimeData;

namespace dray::ui {

// What a drop or a paste holds. Of the forms that it comes in, only the best is taken.
struct Offering {
    QList<QUrl> files;
    QByteArray bytes;  // of a picture's file
    QImage image;      // where a program gives only pixels
    QUrl link;
    QString text;  // that is too long to be typed

    static Offering of(const QMimeData& data);
    // These two are quick, and leave a picture's data where it is.
    static bool hasAny(const QMimeData& data);
    static bool seemsPicture(const QMimeData& data);
    // None if it is to be typed.
    static std::optional<Offering> pasted(const QMimeData& data);
};

// Both go by the name alone.
bool isNamedAsPicture(const QUrl& url);
bool isNamedAsModel(const QUrl& url);

}  // namespace dray::ui
