dray_test(jinja_oracle SUITE text LINKS dray_jinja)
dray_test(jinja_limits SUITE text LINKS dray_jinja)
dray_test(jinja_properties SUITE text LINKS dray_jinja)
