- name: breakfast
- name: cleanliness
  keywords: [clean, dirty]
- name: location
- name: noise
  keywords: [loud, quiet]
- name: price
  keywords: [expensive, cheap, value]
- name: staff
  keywords: [reception, manager, waiter]
