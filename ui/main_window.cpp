#include "ui/main_window.h"

#include <QDir>
#include <QGuiApplication>
#include <QIcon>
#include <QtQml/QQmlExtensionPlugin>

#include "ui/items/picture_provider.h"

Q_IMPORT_QML_PLUGIN(DrayPlugin)

namespace dray::ui {

MainWindow::MainWindow(std::unique_ptr<app::ChatEngine> engine, app::Planning planning)
    : session_(std::move(engine), std::move(planning)) {
    QString complaints;
    const auto listening = QObject::connect(&qml_, &QQmlEngine::warnings, [&](const QList<QQmlError>& errors) {
        for (const QQmlError& error : errors) complaints += " " + error.description() + ".";
    });
    qml_.addImportPath("qrc:/qml");
    qml_.addImageProvider("pictures", new PictureProvider(session_.attachments()));
    qml_.setInitialProperties({{"session", QVariant::fromValue(&session_)}});
    qml_.load(QUrl("qrc:/qml/Dray/Main.qml"));
    QObject::disconnect(listening);
    window_ = qobject_cast<QQuickWindow*>(qml_.rootObjects().value(0));
    if (window_ == nullptr) {
        fail(Fault::Io, "The window cannot open.{} Run ./dray to install the Qt packages that it needs.",
             complaints.toStdString());
    }
    connectDialogs();
    window_->setIcon(QIcon(":/icons/dray.svg"));
    restoreGeometry();
}

MainWindow::~MainWindow() { saveGeometry(); }

void MainWindow::restoreGeometry() {
    const std::optional<app::WindowGeometry>& saved = session_.preferences()->settings().window;
    const QSize wanted = saved ? QSize(saved->width, saved->height) : window_->size();
    const QScreen* screen = saved ? QGuiApplication::screenAt({saved->x, saved->y}) : nullptr;
    if (screen != nullptr) window_->setPosition(saved->x, saved->y);
    const QSize room = (screen != nullptr ? screen : window_->screen())->availableSize();
    window_->resize(wanted.boundedTo(room).expandedTo(window_->minimumSize()));
    window_->setWindowStates(saved && saved->maximised ? Qt::WindowMaximized : Qt::WindowNoState);
    window_->setVisible(true);
}

void MainWindow::saveGeometry() {
    session_.preferences()->change([this](app::Settings& settings) {
        const bool maximised = window_->windowStates().testFlag(Qt::WindowMaximized);
        // A maximised window keeps the size that it is to return to.
        if (!maximised || !settings.window)
            settings.window = {window_->x(), window_->y(), window_->width(), window_->height()};
        settings.window->maximised = maximised;
    });
}

void MainWindow::connectDialogs() {
    const auto offer = [this](auto* owner, auto request, const QString& title, QFileDialog::FileMode mode, auto take) {
        QObject::connect(owner, request, window_, [=, this] {
            ask(title, mode, Session::tr("Models (*.gguf *.safetensors)"),
                [take](const QList<QUrl>& urls) { take(urls.value(0)); });
        });
    };
    QObject::connect(&session_, &Session::pictureDialogRequested, window_, [this] {
        ask(Session::tr("Attach pictures"), QFileDialog::ExistingFiles,
            Session::tr("Pictures (%1)").arg(picturePatterns()),
            [this](const QList<QUrl>& files) { session_.pictures()->add({.files = files}); });
    });
    MyModels* mine = session_.myModels();
    offer(&session_, &Session::fileDialogRequested, Session::tr("Open a model"), QFileDialog::ExistingFile,
          std::bind_front(&CurrentModel::chooseFile, session_.model()));
    offer(mine, &MyModels::fileDialogRequested, Session::tr("Add a model"), QFileDialog::ExistingFile,
          std::bind_front(&MyModels::add, mine));
    offer(mine, &MyModels::folderDialogRequested, Session::tr("Add a folder of models"), QFileDialog::Directory,
          std::bind_front(&MyModels::add, mine));
    offer(session_.downloads(), &DownloadList::folderDialogRequested, Session::tr("Choose a folder for downloads"),
          QFileDialog::Directory, std::bind_front(&DownloadList::chooseFolder, session_.downloads()));
}

// The desktop's own dialog where there is one. Qt Quick's stand-in for it cannot list a folder with "#" in its name.
void MainWindow::ask(const QString& title, QFileDialog::FileMode mode, const QString& filter,
                     const std::function<void(const QList<QUrl>&)>& take) {
    auto* dialog = new QFileDialog(nullptr, title, QDir::homePath());
    dialog->setFileMode(mode);
    if (mode == QFileDialog::Directory) {
        dialog->setOption(QFileDialog::ShowDirsOnly);
    } else {
        dialog->setNameFilters({filter, Session::tr("All files (*)")});
    }
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAttribute(Qt::WA_QuitOnClose, false);
    dialog->winId();  // makes its window handle
    dialog->windowHandle()->setTransientParent(window_);
    QObject::connect(dialog, &QFileDialog::accepted, window_, [dialog, take] { take(dialog->selectedUrls()); });
    dialog->open();
}

}  // namespace dray::ui
