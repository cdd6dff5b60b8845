# Model-labelled, like questions.yaml. That set exposed a fault in an earlier fusion, so this one was written
# before the present fusion was first run. Never change the ranking to suit it.
keywords:
  E02: troubleshooting/Desk error E02
  WC-301: troubleshooting/Dark webcam image
  KB-101 chatter: troubleshooting/Keyboard repeats letters
  24 V adapter: troubleshooting/Flickering lamp
  yellow line: warehouse/Protective clothing
  third beam: warehouse/Racking
  gift slip: returns/Gifts
  72 hours: privacy/Breaches
  void fill: environment/Packaging
  reach truck: warehouse/Forklifts
  accident book: emergencies/First aid
  cost plus 5%: onboarding/Staff purchases
  Zurich: expenses/Hotels
  moisture indicator: warranty/Liquid damage
  gross margin: sales/Commission
questions:
  Can opened earphones be returned?: returns/Hygiene exceptions
  How soon does a customer get the refund?: returns/Refund timing
  How long are desk motors under warranty?: warranty/Desks and chairs
  Above what order value is delivery free?: shipping/Free delivery
  Who pays import duty on a shipment to Norway?: shipping/Customs
  Can power banks be sent by air?: shipping/Lithium batteries
  What should I do if a carton arrives crushed?: warehouse/Damaged goods
  How much can I claim for food when I travel?: expenses/Meals
  When may I fly premium economy?: expenses/Flights
  What is the deadline for handing in receipts?: expenses/Claims
  After how many years can I take a sabbatical?: leave/Sabbaticals
  How often do we test restoring a backup?: security/Backups
  Do new accounts have to pay in advance?: finance/Payment terms
  On which day does the ledger close?: finance/Month end
  Do universities get a discount?: sales/Education
  What does E07 on the desk mean?: troubleshooting/Desk error E07
  How quickly must we answer a request for personal data?: privacy/Access requests
  How much of our electricity is solar?: environment/Energy
  Where do we gather when the fire alarm goes?: emergencies/Fire
  Do guests need an escort?: security/Visitors
paraphrases:
  Do I get something to use while mine is being mended?: warranty/Loan equipment
  Will somebody bring the heavy table upstairs?: shipping/Two-person delivery
  I want to take a prospect to a fancy restaurant: expenses/Entertaining
  How much vacation do I get?: leave/Annual leave
  Can I do my job from my flat?: leave/Remote work
  I found a thumb drive in the street, can I use it?: security/Removable media
  A vendor says that their account number is different now: finance/Bank details
  A client still has not settled the bill: finance/Reminders
  Is it cheaper if we buy in bulk?: sales/Volume discounts
  What bonus do salespeople make on a deal?: sales/Commission
  I keep ending up closer to the floor while I sit: troubleshooting/Sinking chair
  When I type, each character shows up twice: troubleshooting/Keyboard repeats letters
  My light keeps blinking: troubleshooting/Flickering lamp
  Hackers stole our client list, whom must we tell?: privacy/Breaches
  Stop sending me adverts: privacy/Newsletters
  Does your furniture come from sustainable forests?: environment/Timber
  Do we give anything to good causes?: environment/Donations
  A colleague has cut his hand: emergencies/First aid
  I just joined, how fast can I quit?: onboarding/Probation
  How much load can the top shelves hold?: warehouse/Racking
chinese:
  尾款什么时候付？: 采购协议/付款
  下单后多少天能交货？: 采购协议/交货
  发生纠纷怎么解决？: 采购协议/争议
  次品太多怎么办？: 采购协议/质量
  几点上班？: 上海办事处/考勤
  迟到有什么后果？: 上海办事处/考勤
  坐高铁可以买一等座吗？: 上海办事处/出差
  周末工作能换休息日吗？: 上海办事处/加班
