- name: pay
  keywords: [salary, bonus, benefits]
  group: terms
- name: workload
  description: Long hours, deadlines and too few staff
  group: terms
- name: management
  keywords: [manager, leadership]
  group: support
- name: training
  keywords: [courses, learning]
  group: support
- name: office
  description: The building, its rooms and its furniture
  group: support
