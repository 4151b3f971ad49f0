#include "ui/window.h"

#include <QApplication>
#include <QFile>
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

int runWindow(int argc, char** argv, std::unique_ptr<app::ChatEngine> engine) {
    const QApplication application(argc, argv);
    QApplication::setApplicationName("Dray");
    QApplication::setDesktopFileName("dray");
    SingleWindow single;
    if (!single.claim()) {
        std::fputs("Dray is already open, and its window was asked to come forward.\n", stderr);
        return EXIT_SUCCESS;
    }
    avoidEmulatedGraphics();
    MainWindow window(std::move(engine));
    single.onLaunch([&window] { window.comeForward(); });
    return QApplication::exec();
}

}  // namespace dray::ui
