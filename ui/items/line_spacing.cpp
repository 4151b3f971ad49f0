#include "ui/items/line_spacing.h"

#include <QTextCursor>

namespace dray::ui {

void LineSpacing::write(QQuickTextDocument* document, const QString& text, double lineHeight) const {
    document->textDocument()->setUndoRedoEnabled(false);
    QTextCursor cursor(document->textDocument());
    cursor.beginEditBlock();
    cursor.select(QTextCursor::Document);
    cursor.removeSelectedText();
    QTextBlockFormat lines;
    lines.setLineHeight(lineHeight, QTextBlockFormat::FixedHeight);
    cursor.setBlockFormat(lines);
    cursor.insertText(text);
    cursor.endEditBlock();
}

}  // namespace dray::ui
