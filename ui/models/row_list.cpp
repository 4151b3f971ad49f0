#include "ui/models/row_list.h"

namespace dray::ui {

void RowList::assign(const QVariantList& rows) {
    if (rows.size() < rows_.size()) {
        beginRemoveRows({}, rows.size(), rows_.size() - 1);
        rows_.resize(rows.size());
        endRemoveRows();
    }
    for (qsizetype i = 0; i < rows_.size(); ++i) {
        if (rows_[i] == rows[i]) continue;
        rows_[i] = rows[i];
        emit dataChanged(index(i), index(i));
    }
    if (rows.size() > rows_.size()) {
        beginInsertRows({}, rows_.size(), rows.size() - 1);
        rows_ = rows;
        endInsertRows();
    }
    emit assigned();
}

}  // namespace dray::ui
