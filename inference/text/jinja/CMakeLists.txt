dray_library(dray_jinja
             SOURCES ../chat_template.cpp access.cpp budget.cpp builtins.cpp collection_filters.cpp evaluator.cpp
                     expression_parser.cpp formatting.cpp globals.cpp interpreter.cpp lexer.cpp loop.cpp methods.cpp
                     operators.cpp parser.cpp predicates.cpp printing.cpp scalar_filters.cpp strings.cpp text.cpp
                     value.cpp
             PUBLIC dray_core PRIVATE PkgConfig::UTF8PROC)

# Each of these has its own meaning of `Type`.
set_source_files_properties(interpreter.cpp lexer.cpp parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
