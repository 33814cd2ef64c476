---
check_variables_names: []
