dray_library(dray_markdown SOURCES markdown/loose_tables.cpp markdown/markdown.cpp
             PUBLIC Qt6::Core PRIVATE PkgConfig::MD4C)
set_target_properties(dray_markdown PROPERTIES UNITY_BUILD ON)

# The QML module, on any engine.
dray_library(dray_quick
    SOURCES main_window.cpp items/icon.cpp items/span_writer.cpp models/conversation_list.cpp models/current_model.cpp
            models/dial.cpp models/dial_scale.cpp models/model_list.cpp models/outlook.cpp models/preferences.cpp
            models/session.cpp models/settings_form.cpp models/transcript.cpp models/transcript_row.h models/wording.cpp
            models/access_token.cpp models/discover.cpp models/download_list.cpp models/local_details.cpp
            models/model_card.cpp models/my_models.cpp models/offer_entry.cpp models/repository.cpp models/row_list.cpp
            items/drop_zone.cpp items/picture_provider.cpp models/draft_pictures.cpp models/offering.cpp
            models/picture_advice.cpp models/picture_entry.h
    PUBLIC dray_chat dray_markdown dray_model_library dray_planning dray_queued_download dray_reports
           Qt6::DBus Qt6::Quick Qt6::Widgets
    PRIVATE Qt6::Svg)
set_target_properties(dray_quick PROPERTIES AUTOMOC ON UNITY_BUILD ON)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/dray_quick_qmltyperegistrations.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The generated registrations include headers by their bare names.
target_include_directories(dray_quick PRIVATE items models)

set(qml_files
    Main.qml Theme.qml controls/Command.qml controls/Commands.qml controls/ActionMenu.qml controls/FloatingCard.qml
    controls/MenuEntry.qml controls/OnDemand.qml controls/TitledPanel.qml
    controls/Banner.qml controls/Caption.qml controls/Choice.qml controls/Confirmation.qml controls/Field.qml
    controls/FocusRing.qml controls/Hairline.qml controls/SearchField.qml
    controls/Hint.qml controls/IconButton.qml controls/MemoryBar.qml controls/Panel.qml controls/PlainText.qml
    controls/Prose.qml controls/ScrollList.qml controls/ScrollPane.qml controls/Segments.qml controls/StepSlider.qml
    controls/TextButton.qml controls/ThinScrollBar.qml controls/WaitLine.qml controls/When.qml
    settings/CopyDiagnostics.qml settings/DeviceList.qml settings/DialRow.qml settings/FoldButton.qml
    settings/ForecastCard.qml settings/LoadStatus.qml settings/ModelPanel.qml settings/SettingsPage.qml
    settings/Sheet.qml settings/TokenForm.qml
    library/DetailPane.qml library/DiscoverColumn.qml library/DownloadFolder.qml library/DownloadRow.qml
    library/DownloadsPage.qml library/EntryList.qml library/FoldersPane.qml library/LibraryPage.qml library/LibraryTab.qml
    library/LocalColumn.qml library/LocalPane.qml library/OfferRow.qml library/RepositoryPane.qml
    pictures/DraftStrip.qml pictures/PictureChip.qml pictures/PictureViewer.qml pictures/SentPictures.qml
    pictures/Thumbnail.qml
    rows/BlockFrame.qml rows/CodeBlock.qml rows/ReasoningFold.qml rows/ReplyFooter.qml rows/RowDelegate.qml
    rows/TableLine.qml rows/UserBubble.qml
    views/ChatPane.qml views/ConversationItem.qml views/DropCover.qml views/FirstRun.qml views/MessageBox.qml
    views/ModelButton.qml views/ModelItem.qml views/ModelPicker.qml views/PageButton.qml views/Sidebar.qml views/TranscriptView.qml)
set_source_files_properties(Theme.qml controls/Commands.qml PROPERTIES QT_QML_SINGLETON_TYPE TRUE)
qt_add_qml_module(dray_quick URI Dray VERSION 1.0 RESOURCE_PREFIX /qml OUTPUT_DIRECTORY qml/Dray
                  DEPENDENCIES QtQuick NO_CACHEGEN QML_FILES ${qml_files})

file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(dray_quick icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${icons})

dray_library(dray_ui SOURCES window.cpp PRIVATE dray_quick dray_quickplugin)
