- name: billing
  description: Charges, invoices, refunds and payment methods
- name: delivery
  description: Where an order is, and late or lost parcels
  keywords: [shipping, courier, tracking]
- name: account access
  keywords: [login, password, locked out]
- name: faulty product
  description: An item that is broken, damaged or does not work
- name: other
  other: true
