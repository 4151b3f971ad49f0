#pragma once

#include <QPersistentModelIndex>

#include "ui/models/transcript_row.h"

namespace dray::ui {

// A stretch of the text in a model of TranscriptRows. It follows its rows as others come and go, and needs no delegate.
class TextSelection {
public:
    // Between two characters of a row's text.
    struct Place {
        int row = 0;
        int offset = 0;

        auto operator<=>(const Place&) const = default;
    };

    void setModel(QAbstractItemModel* model);
    QAbstractItemModel* model() const { return model_; }
    TranscriptRow rowAt(int row) const;

    void select(Place anchor, Place end);
    // From where it began, or else from there.
    void extendTo(Place end);
    void selectWord(Place place);
    void selectLine(Place place);
    void selectAll();
    void clear() { anchor_ = end_ = {}; }

    bool empty() const;
    // The offsets that it covers in a row.
    std::pair<int, int> rangeIn(int row) const;
    // Blocks are parted by blank lines and cells by tabs. A formula gives its source.
    QString text() const;

private:
    struct Mark {
        QPersistentModelIndex row;
        int offset = 0;
        QString message;  // another version's rows may take the place of its own
    };

    Mark markOf(Place place) const;
    bool holds(const Mark& mark) const;
    std::pair<Place, Place> ends() const;

    QAbstractItemModel* model_ = nullptr;
    Mark anchor_;
    Mark end_;
};

}  // namespace dray::ui
