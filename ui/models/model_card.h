#pragma once

#include <string>

#include "ui/models/row_list.h"

namespace dray::ui {

// A model's card as rows of TranscriptRow, handed to the view a few at a time.
class ModelCard : public dray::ui::RowList {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Repository has it")
    Q_PROPERTY(bool more READ more NOTIFY grown)

public:
    // Any thread. Cards are full of HTML for layout: its tags are dropped, and the text between them is kept.
    static QVariantList parse(const std::string& card);

    void show(const QVariantList& blocks);
    bool more() const { return rowCount() < blocks_.size(); }
    Q_INVOKABLE void showMore();

signals:
    void grown();

private:
    QVariantList blocks_;
};

}  // namespace dray::ui
