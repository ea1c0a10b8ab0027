# Plain statements about small folders, for fit.py. The texts are invented and the labels are
# model-labelled. Each statement maps to words of its evidence; a conflict has the words of both sides.
- files:
    lease.txt: |
      Residential lease

      The tenant rents the flat at 12 Mill Road from 1 April 2024. The monthly rent is €950, due on the first day of each month. The deposit is €1,900.

      The notice period is thirty (30) days. The tenant may not keep pets. The landlord pays for heating and water. Smoking is not permitted in the building.
  supported:
    The notice period is 30 days.: notice period
    The rent is 950 euros a month.: monthly rent
    Pets are not allowed.: keep pets
    The lease starts on 2024-04-01.: 1 April
    Heating is paid by the landlord.: pays for
    The deposit is EUR 1900.: deposit is
    Smoking in the building is forbidden.: Smoking
  contradicted:
    The notice period is 60 days.: notice period
    The tenant may keep pets.: keep pets
    The deposit is €950.: deposit is
    The tenant can smoke in the building.: Smoking
    The monthly rent is €1,200.: monthly rent
  insufficient:
    - The flat has a balcony.
    - The tenant may sublet the flat.
    - The rent rises by 3% each year.
    - The landlord pays for internet access.
    - The parking fee is €50.
- files:
    handbook.md: |
      # Staff handbook

      ## Leave

      Full-time employees receive 25 days of paid leave each year. Unused leave cannot be carried over to the next year.

      ## Remote work

      Employees may work from home on up to two days a week. A manager must approve any work from abroad.

      ## Expenses

      Receipts must be submitted within 14 days. The company does not reimburse alcohol.
  supported:
    Full-time staff get 25 days of paid leave a year.: 25 days
    Employees are allowed to work from home.: from home
    Working from abroad needs a manager's approval.: abroad
    Receipts must be submitted within two weeks.: Receipts
    Alcohol is not reimbursed.: alcohol
  contradicted:
    Full-time employees receive 30 days of paid leave each year.: 25 days
    Unused leave can be carried over.: Unused
    The company reimburses alcohol.: alcohol
    Employees are never allowed to work from home.: from home
    Receipts must be submitted within 90 days.: Receipts
  insufficient:
    - Employees get a company car.
    - Parental leave lasts 16 weeks.
    - The company reimburses taxi fares.
    - Salaries are paid on the 25th of each month.
- files:
    policy.txt: Customer records are kept for five years. Backups are encrypted. Access is reviewed every quarter.
    procedure.txt: Customer records are kept for seven years. Visitors must sign in at reception.
  conflicting:
    Customer records are kept for five years.: [five years, seven years]
    Customer records are retained for 7 years.: [five years, seven years]
  supported:
    Backups are encrypted.: Backups
    Visitors have to sign in.: Visitors
    Access is reviewed quarterly.: Access is
  contradicted:
    Backups are stored unencrypted.: Backups
    Customer records are kept for ten years.: [five years, seven years]
  insufficient:
    - Backups are stored in Ireland.
    - Passwords expire after 90 days.
- files:
    tax.txt: Tax records are kept for ten years.
    medical.txt: Medical records are kept for thirty years.
    payroll.txt: Payroll is run by an outside firm.
  supported:
    Tax records are kept for 10 years.: Tax records
    Medical records are retained for 30 years.: Medical
    Payroll is outsourced.: Payroll
  contradicted:
    Tax records are kept for thirty years.: Tax records
    Medical records are kept for two years.: Medical
  insufficient:
    - Training records are kept for three years.
    - Tax records are stored on paper.
- files:
    privacy.md: |
      # Privacy notice

      We collect your name, email address and purchase history. We do not sell your personal data. We share order details with our delivery partners.

      You can delete your account at any time in the settings. Our servers are located in Germany. We do not knowingly collect data from children under 13.
  supported:
    The company collects email addresses.: collect your name
    Personal data is not sold.: not sell
    Delivery partners receive order details.: delivery partners
    Users can delete their account.: delete your
    The servers are in Germany.: servers
  contradicted:
    We sell your personal data.: not sell
    The servers are located in the United States.: servers
    Accounts cannot be deleted.: delete your
    Order details are never shared with anyone.: delivery partners
  insufficient:
    - The site uses cookies.
    - Data is encrypted in transit.
    - We collect your location.
    - The company has a data protection officer.
- files:
    report.txt: |
      Annual report 2023

      Revenue rose by 12% to $4.5 million. The company sold 120 cars and 45 vans. It opened a second workshop in Leeds in September 2023.

      Maria Okafor was appointed chief executive on 3 March 2023. The number of employees fell from 64 to 58. No dividend was paid.
  supported:
    Revenue increased.: Revenue rose
    Revenue was $4,500,000.: Revenue rose
    The company sold 120 cars.: 120 cars
    Maria Okafor became chief executive in March 2023.: Okafor
    The company has a workshop in Leeds.: Leeds
    The workforce shrank.: employees fell
  contradicted:
    The company sold 210 cars.: 120 cars
    Revenue fell by 12%.: Revenue rose
    A dividend was paid.: dividend
    Maria Okafor was appointed chief executive on 3 May 2023.: Okafor
    The number of employees grew.: employees fell
    The company sold 45 cars.: 120 cars
  insufficient:
    - The company made a profit.
    - The company sold 30 motorcycles.
    - Maria Okafor studied engineering.
- files:
    terms.md: |
      # Terms of use

      The customer shall not:

      - resell the software;
      - remove any copyright notice;
      - use the service to send spam.

      The supplier will:

      - provide support on weekdays;
      - give 60 days' notice of any price change.

      These terms are governed by the law of Ireland.
  supported:
    The customer may not resell the software.: resell
    The supplier provides support on weekdays.: support on
    Irish law governs the terms.: governed
    Price changes are announced 60 days ahead.: price change
    The customer must not use the service to send spam.: spam
  contradicted:
    The customer may resell the software.: resell
    The customer is allowed to remove copyright notices.: copyright
    These terms are governed by the law of France.: governed
  insufficient:
    - The customer may install the software on five computers.
    - The supplier's liability is capped.
    - The supplier offers a free trial.
- files:
    faq.txt: Refunds are available within 30 days of purchase. Shipping is free for orders over £50. We deliver to Norway.
    terms.txt: Refunds are not available. Orders over £50 ship free of charge. Gift cards expire after 24 months.
  conflicting:
    Refunds are available.: [Refunds are available, Refunds are not]
    Customers cannot get a refund.: [Refunds are available, Refunds are not]
  supported:
    Shipping is free for orders over £50.: [Shipping is, ship free]
    Gift cards expire after two years.: Gift cards
    Orders can be delivered to Norway.: Norway
  contradicted:
    Gift cards never expire.: Gift cards
    We do not deliver to Norway.: Norway
  insufficient:
    - We deliver to Japan.
    - Payment by cheque is accepted.
- files:
    prices.md: |
      | Plan | Monthly price | Storage |
      |---|---|---|
      | Basic | $10 | 50 GB |
      | Team | $25 | 200 GB |
      | Business | $60 | 1 TB |
  supported:
    The Team plan costs $25 a month.: Team
    The Basic plan has 50 GB of storage.: Basic
    The monthly price of the Business plan is $60.: Business
  contradicted:
    The Basic plan costs $25 a month.: Basic
    The Team plan has 500 GB of storage.: Team
  insufficient:
    - The Team plan includes phone support.
    - Students get a discount.
- files:
    minutes.txt: |
      Minutes of the board meeting of 14 June 2024

      The board approved the budget for 2025. It rejected the proposal to move the head office. Jonas Berg was absent.

      The audit found no material errors. The next meeting will be held in Oslo on 20 September 2024.
  supported:
    The 2025 budget was approved.: approved
    The board turned down the proposal to move the head office.: rejected
    Jonas Berg did not attend.: Berg
    The next meeting is in Oslo.: next meeting
    The audit did not find material errors.: audit
  contradicted:
    The board approved the move of the head office.: rejected
    Jonas Berg attended the meeting.: Berg
    The audit found material errors.: audit
    The next meeting will be held on 27 September 2024.: next meeting
  insufficient:
    - The board discussed a merger.
    - The budget for 2025 is €2 million.
    - Jonas Berg is the treasurer.
- files:
    contract.txt: The notice period is 30 days. The contract renews automatically each year. Invoices are payable within 45 days.
    amendment.txt: Either party must give 90 days' notice to end the contract. Late payments bear interest of 4% a year.
    letter.txt: We will pay each invoice within forty-five days.
  conflicting:
    The notice period is 30 days.: [notice period, 90 days]
  supported:
    Invoices are payable within 45 days.: [Invoices are, each invoice]
    The contract renews automatically.: renews
    Interest of 4 percent is charged on late payments.: interest
  contradicted:
    Late payments bear no interest.: interest
    Invoices are payable within 10 days.: [Invoices are, each invoice]
  insufficient:
    - Disputes go to arbitration.
    - The warranty period is 30 days.
- files:
    manual.txt: |
      The kettle holds 1.7 litres. It switches off automatically when the water boils. Do not immerse the base in water.

      Descale the kettle once a month. The warranty lasts two years and does not cover limescale damage.
    leaflet.txt: The kettle comes with a three-year warranty. The body is made of stainless steel.
  conflicting:
    The warranty lasts two years.: [lasts two, three-year]
  supported:
    The kettle turns itself off when the water boils.: switches off
    The capacity of the kettle is 1.7 litres.: holds
    Limescale damage is not covered by the warranty.: limescale
    The kettle's body is steel.: stainless
  contradicted:
    The kettle holds 2.5 litres.: holds
    The warranty covers limescale damage.: limescale
    The body is made of plastic.: stainless
    The base may be immersed in water.: immerse
  insufficient:
    - The kettle is made in Poland.
    - The kettle has a keep-warm setting.
    - The cord is 75 cm long.
- files:
    security.md: |
      # Security overview

      All staff use two-factor authentication. Penetration tests are carried out twice a year by an independent firm. Incidents are reported to customers within 72 hours.

      Production data is never copied to test systems. Logs are deleted after 90 days.
    questionnaire.txt: Production data is copied to test systems every week. Laptops have encrypted disks.
  conflicting:
    Production data is copied to test systems.: [never copied, every week]
  supported:
    Employees use two-factor authentication.: two-factor
    An external company performs penetration tests.: Penetration
    Customers are told of incidents within 72 hours.: Incidents
    Laptop disks are encrypted.: Laptops
  contradicted:
    Logs are kept forever.: Logs
    Incidents are reported to customers within 24 hours.: Incidents
    No penetration tests are carried out.: Penetration
  insufficient:
    - The company is ISO 27001 certified.
    - Staff receive security training.
    - Logs are stored in the cloud.
- files:
    study.txt: |
      We enrolled 412 adults with high blood pressure. Daily walking lowered blood pressure by 6 mmHg. It had no effect on body weight. Side effects were rare. The study was funded by a public grant.
  supported:
    Walking reduces blood pressure.: lowered
    The study had 412 participants.: enrolled
    Walking did not change body weight.: body weight
    The study was publicly funded.: funded
  contradicted:
    Walking raises blood pressure.: lowered
    Side effects were common.: Side effects
    The study enrolled 214 adults.: enrolled
  insufficient:
    - Walking improves sleep.
    - Swimming lowers cholesterol.
    - The study lasted 12 months.
