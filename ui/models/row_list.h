#pragma once

#include <QtQml/qqmlregistration.h>

#include <QAbstractListModel>

namespace dray::ui {

// Values for a view, each as the role `entry`. Only rows that differ are signalled, so that the view keeps its
// scrolling, its focus and a click that is under way.
class RowList : public QAbstractListModel {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("The view models have them")
    Q_PROPERTY(int count READ rowCount NOTIFY assigned)

public:
    void assign(const QVariantList& rows);

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_.size(); }
    QVariant data(const QModelIndex& index, int) const override { return rows_.value(index.row()); }
    QHash<int, QByteArray> roleNames() const override { return {{Qt::UserRole, "entry"}}; }

signals:
    void assigned();

private:
    QVariantList rows_;
};

}  // namespace dray::ui
