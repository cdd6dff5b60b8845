# Model-labelled: each question names the one section of handbook.yaml that answers it.
# They were fixed before any search was run on them.
keywords:
  RMA number: returns/Authorisation numbers
  UN3480: shipping/Lithium batteries
  form EX-12: expenses/Claims
  E07: troubleshooting/Desk error E07
  GC-220: troubleshooting/Sinking chair
  account 4970: finance/Month end
  AC-601 firmware: troubleshooting/Dock shows no picture
  FSC: environment/Timber
  DAP: shipping/Customs
  cage C: returns/Authorisation numbers
  IBAN change: finance/Bank details
  debounce: troubleshooting/Keyboard repeats letters
  north gate: emergencies/Fire
  red badge: security/Visitors
  dock 2 hours: warehouse/Receiving
questions:
  How many days do business accounts have to send back an unused product?: returns/Change of mind
  What fee applies when assembled furniture comes back?: returns/Restocking fee
  How many dead pixels before we replace a screen?: warranty/Dead pixels
  When must an express order be placed to go out today?: shipping/Cut-off times
  How often is the whole warehouse counted?: warehouse/Stocktaking
  What is the most I can spend on a hotel in London?: expenses/Hotels
  Can I carry holiday over into next year?: leave/Annual leave
  How long must a password be?: security/Passwords
  When does an overdue invoice go to debt collectors?: finance/Reminders
  Who has to sign a purchase of 8,000 euros?: finance/Purchase approval
  What discount does an order of 100 chairs get?: sales/Volume discounts
  How do I pair the AU-501?: troubleshooting/Headset pairing
  How long do we keep support chats?: privacy/Retention
  What do we do when a product has to be recalled?: emergencies/Product recalls
  What notice applies during probation?: onboarding/Probation
  Where is the defibrillator?: emergencies/First aid
  How long is a quotation valid?: sales/Quotations
  Is the warranty still valid for a second owner?: warranty/Transfers
  What credit does a new customer get?: finance/Credit limits
  How many days a week can I work from home?: leave/Remote work
paraphrases:
  I spilled coffee on my keyboard, will you fix it for nothing?: warranty/Liquid damage
  My package seems to have vanished on the way: shipping/Lost parcels
  What do I get for driving my own car to a client?: expenses/Mileage
  My mother passed away, can I have time off?: leave/Bereavement
  We are expecting a baby: leave/Parental leave
  I left my computer on the train: security/Lost devices
  This email looks like a scam: security/Phishing
  Another shop sells it cheaper: sales/Price matching
  Can a firm test some seats before buying?: sales/Trials
  When do wages arrive?: onboarding/Payday
  Is there a reward for bringing a friend into the company?: onboarding/Referrals
  What shoes must I wear in the storage hall?: warehouse/Protective clothing
  Do we come in during a hurricane?: emergencies/Severe weather
  What happens in a blackout?: emergencies/Power cuts
  How long is surveillance footage stored?: privacy/Cameras
  Will you dispose of my previous monitor?: environment/Old appliances
  I have the flu and cannot come in: leave/Sickness
  Somebody gave me this for my birthday and I do not want it: returns/Gifts
  People can hardly see me in video calls: troubleshooting/Dark webcam image
  Will the company pay for me to learn Spanish?: onboarding/Training budget
chinese:
  耳机保修多久？: 采购协议/保修
  春节会影响交货吗？: 采购协议/交货
  预付款比例是多少？: 采购协议/付款
  什么情况下可以退货？: 采购协议/质量
  开专票需要什么资料？: 上海办事处/发票
  酒店住宿的标准是多少？: 上海办事处/出差
  节假日上班工资怎么算？: 上海办事处/加班
  盖章要找谁？: 上海办事处/印章
