#include "ui/window.h"

#include <QApplication>
#include <QFileInfo>
#include <cstdio>
#include <cstdlib>

#include "ui/desktop/single_window.h"
#include "ui/main_window.h"

namespace dray::ui {
namespace {

// With no GPU, OpenGL is emulated, and takes from the engine several times the CPU that Qt's own rasteriser does.
void avoidEmulatedGraphics() {
    if (qEnvironmentVariableIsSet("QT_QUICK_BACKEND") || qEnvironmentVariableIsSet("QSG_RHI_BACKEND")) return;
    for (const char* device : {"/dev/dri", "/dev/nvidiactl", "/dev/dxg"}) {
        if (QFile::exists(device)) return;
    }
    QQuickWindow::setGraphicsApi(QSGRendererInterface::Software);
}

}  // namespace

int runWindow(int argc, char** argv, const std::string& model, std::unique_ptr<app::ChatEngine> engine) {
    const QApplication application(argc, argv);
    QApplication::setApplicationName("Dray");
    QApplication::setDesktopFileName("dray");
    SingleWindow single;
    const QString file = model.empty() ? QString() : QFileInfo(QString::fromStdString(model)).absoluteFilePath();
    if (!single.claim(file)) {
        std::fputs("Dray is already open, and its window was asked to come forward.\n", stderr);
        return EXIT_SUCCESS;
    }
    avoidEmulatedGraphics();
    MainWindow window(std::move(engine));
    const auto open = [&window](const QString& path) {
        if (!path.isEmpty()) window.session().use(path);
    };
    open(file);
    single.onLaunch([&](const QString& path) {
        window.comeForward();
        open(path);
    });
    return QApplication::exec();
}

}  // namespace dray::ui
