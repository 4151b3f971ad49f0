#include "ui/main_window.h"

#include <QDir>
#include <QGuiApplication>
#include <QIcon>
#include <QtQml/QQmlExtensionPlugin>

#include "ui/items/picture_provider.h"

Q_IMPORT_QML_PLUGIN(DrayPlugin)

namespace dray::ui {
namespace {

constexpr double kSlowReplySeconds = 10;
constexpr qsizetype kAnnouncedLength = 160;

}  // namespace

MainWindow::MainWindow(std::unique_ptr<app::ChatEngine> engine, app::Planning planning)
    : session_(std::move(engine), std::move(planning)), place_(*session_.preferences()) {
    QString complaints;
    const auto listening = QObject::connect(&qml_, &QQmlEngine::warnings, [&](const QList<QQmlError>& errors) {
        for (const QQmlError& error : errors) complaints += " " + error.description() + ".";
    });
    qml_.setNetworkAccessManagerFactory(&noNetwork_);
    qml_.addImportPath("qrc:/qml");
    qml_.addImageProvider("pictures", new PictureProvider(session_.store().attachments()));
    qml_.setInitialProperties({{"session", QVariant::fromValue(&session_)}, {"place", QVariant::fromValue(&place_)}});
    qml_.load(QUrl("qrc:/qml/Dray/Main.qml"));
    QObject::disconnect(listening);
    window_ = qobject_cast<QQuickWindow*>(qml_.rootObjects().value(0));
    if (window_ == nullptr) {
        fail(Fault::Io,
             "The window cannot open.{} Install the Qt packages that it needs; in the source folder, ./dray does that.",
             complaints.toStdString());
    }
    connectDialogs();
    connectExchange();
    connectNotifications();
    window_->setIcon(QIcon(":/icons/dray.svg"));
    cursor_.watch(*window_);
    place_.show(*window_);
}

MainWindow::~MainWindow() { place_.save(); }

void MainWindow::connectNotifications() {
    QObject::connect(&session_.chat(), &app::ChatService::replyEnded, window_,
                     [this](const app::Id& conversation, const app::Id& reply, double seconds) {
                         announce(conversation, reply, seconds);
                     });
    QObject::connect(&notifier_, &Notifier::clicked, window_, [this](const QString& conversation) {
        if (session_.conversations()->reveal(conversation) >= 0) session_.open(conversation);
        comeForward();
    });
    const auto withdrawSeen = [this] {
        if (watching(session_.conversation())) notifier_.withdraw(session_.conversation());
    };
    QObject::connect(window_, &QWindow::activeChanged, window_, withdrawSeen);
    QObject::connect(&session_, &Session::conversationChanged, window_, withdrawSeen);
}

bool MainWindow::watching(const QString& conversation) const {
    return window_->isActive() && conversation == session_.conversation() && !window_->property("pageShown").toBool();
}

void MainWindow::announce(const app::Id& conversation, const app::Id& reply, double seconds) {
    const QString subject = QString::fromStdString(conversation);
    const app::Conversation* chat = session_.store().find(conversation);
    const app::Message* message = chat == nullptr ? nullptr : chat->find(reply);
    if (message == nullptr || message->status == app::Status::Stopped) return;
    if (seconds < kSlowReplySeconds || watching(subject)) return;
    const bool failed = message->status == app::Status::Failed;
    const QString text = QString::fromStdString(failed ? message->failure.message : message->text()).simplified();
    notifier_.notify(subject, QString::fromStdString(chat->title),
                     text.size() > kAnnouncedLength ? text.left(kAnnouncedLength) + "…" : text);
}

void MainWindow::connectExchange() {
    ChatExchange* exchange = session_.conversations()->exchange();
    QObject::connect(exchange, &ChatExchange::importDialogRequested, window_, [this, exchange] {
        ask(Session::tr("Import chats"), QFileDialog::ExistingFile,
            Session::tr("Exports of Dray or ChatGPT (%1)").arg("*.json *.zip"),
            [exchange](const QList<QUrl>& files) { exchange->importFrom(files.value(0)); });
    });
    QObject::connect(exchange, &ChatExchange::exportDialogRequested, window_,
                     [this, exchange](const QString& conversation, const QString& name, const QString& suffix) {
                         QFileDialog* dialog = makeDialog(Session::tr("Export"));
                         dialog->setAcceptMode(QFileDialog::AcceptSave);
                         dialog->setNameFilter("*." + suffix);
                         dialog->setDefaultSuffix(suffix);
                         dialog->selectFile(name + "." + suffix);
                         QObject::connect(dialog, &QFileDialog::accepted, window_,
                                          [=] { exchange->exportTo(conversation, dialog->selectedUrls().value(0)); });
                         dialog->open();
                     });
}

void MainWindow::connectDialogs() {
    const auto offer = [this](auto* owner, auto request, const QString& title, QFileDialog::FileMode mode, auto take) {
        QObject::connect(owner, request, window_, [=, this] {
            ask(title, mode, Session::tr("Models (*.gguf *.safetensors)"),
                [take](const QList<QUrl>& urls) { take(urls.value(0)); });
        });
    };
    QObject::connect(&session_, &Session::attachDialogRequested, window_, [this] {
        ask(Session::tr("Attach pictures or files"), QFileDialog::ExistingFiles, {},
            [this](const QList<QUrl>& files) { session_.attachments()->add({.files = files}); });
    });
    QObject::connect(session_.prompt(), &PromptForm::fileDialogRequested, window_, [this] {
        ask(Session::tr("Load a chat template"), QFileDialog::ExistingFile,
            Session::tr("Templates (%1)").arg("*.jinja *.j2 *.json"),
            [this](const QList<QUrl>& files) { session_.prompt()->load(files.value(0)); });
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
QFileDialog* MainWindow::makeDialog(const QString& title) {
    auto* dialog = new QFileDialog(nullptr, title, QDir::homePath());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAttribute(Qt::WA_QuitOnClose, false);
    dialog->winId();  // makes its window handle
    dialog->windowHandle()->setTransientParent(window_);
    return dialog;
}

void MainWindow::ask(const QString& title, QFileDialog::FileMode mode, const QString& filter,
                     const std::function<void(const QList<QUrl>&)>& take) {
    QFileDialog* dialog = makeDialog(title);
    dialog->setFileMode(mode);
    if (mode == QFileDialog::Directory) {
        dialog->setOption(QFileDialog::ShowDirsOnly);
    } else if (!filter.isEmpty()) {
        dialog->setNameFilters({filter, Session::tr("All files (*)")});
    }
    QObject::connect(dialog, &QFileDialog::accepted, window_, [dialog, take] { take(dialog->selectedUrls()); });
    dialog->open();
}

}  // namespace dray::ui
