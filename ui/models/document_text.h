#pragma once

#include "app/history/conversation.h"
#include "ui/models/row_list.h"

namespace dray::ui {

// An attached document as the model gets it, in pieces so small that a view of any length opens at once.
class DocumentText : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString name MEMBER name_ NOTIFY opened)
    Q_PROPERTY(QString size MEMBER size_ NOTIFY opened)
    Q_PROPERTY(dray::ui::RowList* pieces READ pieces CONSTANT)  // of strings

public:
    void show(const app::Part& document);
    void setText(const QString& text);
    Q_INVOKABLE void close();
    Q_INVOKABLE void copy() const;

    RowList* pieces() { return &pieces_; }

signals:
    void opened();

private:
    QString name_;
    QString size_;
    QString text_;
    RowList pieces_;
};

}  // namespace dray::ui
