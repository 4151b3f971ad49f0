#include "ui/models/document_text.h"

#include <QClipboard>
#include <QGuiApplication>

#include "ui/models/wording.h"

namespace dray::ui {
namespace {

// Each ends at the end of a line, unless that line alone is too long.
QVariantList piecesOfText(QStringView text) {
    constexpr qsizetype kLongest = 2000;
    QVariantList pieces;
    while (text.size() > kLongest) {
        const qsizetype lineEnd = text.first(kLongest).lastIndexOf('\n');
        const qsizetype end = lineEnd > 0 ? lineEnd : kLongest - (text[kLongest].isLowSurrogate() ? 1 : 0);
        pieces << text.first(end).toString();
        text = text.sliced(lineEnd > 0 ? end + 1 : end);
    }
    return pieces << (text.endsWith('\n') ? text.chopped(1) : text).toString();
}

}  // namespace

void DocumentText::show(const app::Part& document) {
    name_ = QString::fromStdString(document.attachment.name);
    size_ = Wording::documentSize(document);
    setText(QString::fromStdString(document.text));
    emit opened();
}

void DocumentText::setText(const QString& text) {
    text_ = text;
    pieces_.assign(piecesOfText(text_));
}

void DocumentText::close() {
    text_.clear();
    pieces_.assign({});
}

void DocumentText::copy() const { QGuiApplication::clipboard()->setText(text_); }

}  // namespace dray::ui
