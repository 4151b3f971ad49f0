#include <QString>
#include <csignal>
#include <cstdlib>
#include <new>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/terminal.h"
#include "app/cli/verbose_engine.h"
#include "ui/window.h"

namespace {

using namespace dray::cli;

constexpr int kUsageStatus = 2;

bool hasDisplay() {
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
        const char* value = std::getenv(name);
        if (value != nullptr && *value != '\0') return true;
    }
    return false;
}

// Qt aborts when it cannot reach the display, as in a shell that has outlived its desktop.
int openWindow(int argc, char** argv, const Arguments& arguments) {
    static const QtMessageHandler usual =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
            if (type != QtFatalMsg) return usual(type, context, message);
            printMessage("dray: The window cannot be shown. `dray run MODEL` chats in the terminal.\n" +
                         message.toStdString());
            std::_Exit(EXIT_FAILURE);
        });
    return dray::ui::runWindow(
        argc, argv, arguments.opened,
        arguments.verbose ? std::make_unique<VerboseEngine>() : std::make_unique<dray::app::LocalEngine>());
}

int dispatch(int argc, char** argv) {
    const std::optional<Arguments> arguments = parseArguments({argv + 1, argv + argc});
    if (!arguments) return EXIT_SUCCESS;
    if (arguments->command == nullptr && hasDisplay()) return openWindow(argc, argv, *arguments);
    if (!arguments->opened.empty()) throw UsageError("--open needs a display. `dray run MODEL` chats in the terminal.");

    catchInterrupts();
    if (arguments->command != nullptr) {
        arguments->command(*arguments);
    } else {
        chatWithDefaultModel(*arguments);
    }
    return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) {
    reserveStandardStreams();
    // A closed pipe and a limit on file size become failed writes, which are reported.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        return dispatch(argc, argv);
    } catch (const UsageError& error) {
        printMessage(std::string("dray: ") + error.what() + "\nSee dray --help, or dray SUBCOMMAND --help.");
        return kUsageStatus;
    } catch (const dray::Error& error) {
        const bool lost = error.fault() == dray::Fault::DeviceLost;
        printMessage(fmt::format("dray: {}{}", error.what(), lost ? " --device cpu runs without the GPU." : ""));
    } catch (const std::bad_alloc&) {
        printMessage("dray: Out of memory. Close other programs, or try a smaller model or --context.");
    } catch (const std::exception& error) {
        printMessage(std::string("dray: ") + error.what());
    }
    return EXIT_FAILURE;
}
