#pragma once

#include <QUrl>

#include "ui/models/local_details.h"
#include "ui/models/model_list.h"
#include "ui/models/row_list.h"

namespace dray::ui {

// The models on this machine, and adding and removing them. A model goes by its path here.
class MyModels : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString filter MEMBER filter_ NOTIFY filterChanged)
    Q_PROPERTY(dray::ui::RowList* entries READ entries CONSTANT)           // of ModelEntry
    Q_PROPERTY(dray::ui::RowList* folders READ folders CONSTANT)           // of paths
    Q_PROPERTY(QString selected MEMBER selected_ NOTIFY selectionChanged)  // empty if none is
    Q_PROPERTY(dray::ui::LocalDetails details READ details NOTIFY selectionChanged)
    Q_PROPERTY(QString status READ status NOTIFY changed)
    Q_PROPERTY(QString news MEMBER news_ NOTIFY changed)  // what came of adding or removing
    Q_PROPERTY(bool failed MEMBER failed_ NOTIFY changed)

public:
    // Lets go of a model's files, and then calls back.
    using Release = std::function<void(const app::LocalModel&, const std::function<void()>& then)>;

    MyModels(ModelList& list, Preferences& preferences, Release release);

    // A file or a folder.
    Q_INVOKABLE void add(const QUrl& url);
    Q_INVOKABLE void forgetFolder(const QString& folder);
    // These two concern the selected model. The first is answered by `removalWeighed`.
    Q_INVOKABLE void weighRemoval();
    Q_INVOKABLE void chooseProjector(int place);
    Q_INVOKABLE void remove(const QString& path);
    Q_INVOKABLE void dismissNews() { tell({}); }

    RowList* entries() { return &entries_; }
    RowList* folders() { return &folders_; }
    LocalDetails details() const;
    QString status() const;

signals:
    void filterChanged();
    void selectionChanged();
    void changed();
    void removalWeighed(const QString& path, const QString& consequence);
    void removed();
    void fileDialogRequested();
    void folderDialogRequested();

private:
    const app::LocalModel* find(const QString& path) const;
    void change(const std::function<void(app::Settings&)>& edit);
    void erase(const app::LocalModel& model);
    void tell(const QString& news, bool failed = false);
    void showProblem(const app::Failure& failure) { tell(QString::fromStdString(failure.message), true); }
    void announce(const std::filesystem::path& added);
    void refresh();

    ModelList& list_;
    Preferences& preferences_;
    Release release_;
    QString filter_;
    QString selected_;
    QString news_;
    bool failed_ = false;
    RowList entries_;
    RowList folders_;
    app::Worker worker_;
};

}  // namespace dray::ui
